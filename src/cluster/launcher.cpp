#include "cluster/launcher.h"

#include <unistd.h>

#include <array>
#include <cstdlib>

#include "base/text.h"

namespace raymill {
namespace {

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

std::optional<int> number_in(const char* name) {
    const char* text = std::getenv(name);
    const std::optional<int> number = parse_number<int>(text != nullptr ? text : "");
    return number >= 0 ? number : std::nullopt;
}

// Slurm writes "4(x2),3" for three nodes with 4, 4 and 3 tasks.
int tasks_on_this_node() {
    const char* counts = std::getenv("SLURM_STEP_TASKS_PER_NODE");
    int node = number_in("SLURM_NODEID").value_or(0);
    for (const std::string_view part : split(counts != nullptr ? counts : "", ',')) {
        const std::size_t mark = part.find("(x");
        const std::string_view repeats =
            mark == std::string_view::npos ? "1" : part.substr(mark + 2, part.size() - mark - 3);
        node -= parse_number<int>(repeats).value_or(1);
        if (node < 0) return parse_number<int>(part.substr(0, mark)).value_or(1);
    }
    return 1;
}

}  // namespace

Launcher detect_launcher() {
    Launcher launcher;
    launcher.in_slurm_job = is_set("SLURM_JOB_ID");
    if (is_set("SLURM_ARRAY_TASK_ID"))
        launcher.last_array_index = number_in("SLURM_ARRAY_TASK_MAX")
                                        .value_or(number_in("SLURM_ARRAY_TASK_ID").value_or(0));
    // Under mpirun, Slurm's variables describe mpirun's daemons and not the ranks. A batch script
    // has SLURM_PROCID and SLURM_NTASKS too, but only a job step has SLURM_STEP_NUM_TASKS. In a
    // step with --pty, only one task runs the user's shell.
    const std::optional<int> tasks = number_in("SLURM_STEP_NUM_TASKS");
    const std::optional<int> task = number_in("SLURM_PROCID");
    if (is_set("OMPI_COMM_WORLD_SIZE")) {
        launcher.kind = Launcher::Kind::mpirun;
    } else if (is_set("PMIX_RANK")) {
        launcher.kind = Launcher::Kind::srun_pmix;
    } else if (task && task < tasks && !is_set("SLURM_PTY_PORT")) {
        launcher.kind = Launcher::Kind::srun;
        launcher.task = *task;
        launcher.tasks = *tasks;
        launcher.local_task = number_in("SLURM_LOCALID").value_or(0);
        launcher.local_tasks = std::max(tasks_on_this_node(), launcher.local_task + 1);
        launcher.local_gpus = number_in("SLURM_GPUS_ON_NODE");
    }
    return launcher;
}

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

}  // namespace raymill
