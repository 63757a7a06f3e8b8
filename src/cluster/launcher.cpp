// Environment variables alone cannot say who a process is, because they are inherited: a step's
// variables reach a batch job that it submits, and mpirun's reach a step that a rank starts. So the
// nearest launcher among the process's ancestors decides whose variables count. Only where no such
// ancestor is visible, as in some containers, are the variables judged by their consistency.
#include "cluster/launcher.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

using Kind = Launcher::Kind;

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

std::string_view text_in(const char* name) { return is_set(name) ? std::getenv(name) : ""; }

std::optional<int> number_in(const char* name) {
    const std::optional<int> number = parse_number<int>(text_in(name));
    return number >= 0 ? number : std::nullopt;
}

enum class Parent { unknown, batch_script, step, open_mpi, hydra };

bool is_mpirun(const ProcessInfo& process) {
    return process.name.starts_with("mpirun") || process.name.starts_with("mpiexec") ||
           process.name == "orterun" || process.name == "prterun";
}

Parent role_of(const ProcessInfo& process) {
    // Slurm's daemon has a title such as "slurmstepd: [71.0]" or "slurmstepd: [71.batch]".
    if (process.command.starts_with("slurmstepd: [")) {
        const std::size_t step = process.command.find('.') + 1;
        return std::isdigit(static_cast<unsigned char>(process.command[step])) != 0
                   ? Parent::step
                   : Parent::batch_script;
    }
    if (process.name == "hydra_pmi_proxy" || process.name == "pmi_proxy") return Parent::hydra;
    const bool is_daemon = process.name == "orted" || process.name == "prted";
    if ((is_daemon || is_mpirun(process)) && is_set("OMPI_COMM_WORLD_SIZE"))
        return Parent::open_mpi;
    return Parent::unknown;
}

Parent nearest_launcher(std::span<const ProcessInfo> ancestors) {
    for (const ProcessInfo& ancestor : ancestors) {
        if (role_of(ancestor) != Parent::unknown) return role_of(ancestor);
    }
    // Where other users' processes are hidden, Slurm's copy of a batch script is still visible.
    const bool is_script =
        !ancestors.empty() &&
        ancestors.back().command.find(std::string("/slurm_script") + '\0') != std::string::npos;
    return is_script ? Parent::batch_script : Parent::unknown;
}

// Slurm writes "4(x2),3" for three nodes with 4, 4 and 3 tasks.
std::optional<int> tasks_on_this_node() {
    int node = number_in("SLURM_NODEID").value_or(0);
    for (const std::string_view part : split(text_in("SLURM_STEP_TASKS_PER_NODE"), ',')) {
        const std::size_t mark = part.find("(x");
        const std::string_view repeats =
            mark == std::string_view::npos ? "1" : part.substr(mark + 2, part.size() - mark - 3);
        node -= parse_number<int>(repeats).value_or(1);
        if (node < 0) return parse_number<int>(part.substr(0, mark));
    }
    return std::nullopt;
}

// A batch script has SLURM_PROCID and SLURM_NTASKS too, but only a step has SLURM_STEP_NUM_TASKS.
bool has_step_variables() {
    return number_in("SLURM_PROCID") &&
           number_in("SLURM_PROCID") < number_in("SLURM_STEP_NUM_TASKS");
}

// The shell of salloc has a reserved step id, which is too large for an int. A batch job that was
// submitted from a step lists only itself in SLURM_GTIDS.
bool are_step_variables_consistent() {
    if (is_set("SLURM_STEP_ID") && !number_in("SLURM_STEP_ID")) return false;
    return !is_set("SLURM_GTIDS") || !tasks_on_this_node() ||
           std::ssize(split(text_in("SLURM_GTIDS"), ',')) == tasks_on_this_node();
}

bool has_pmix_of_own_step() {
    // The components of a heterogeneous job share the namespace of the first.
    if (is_set("SLURM_HET_SIZE")) return text_in("PMIX_NAMESPACE").starts_with("slurm.pmix.");
    return text_in("PMIX_NAMESPACE") ==
           fmt::format("slurm.pmix.{}.{}", text_in("SLURM_JOB_ID"), text_in("SLURM_STEP_ID"));
}

// Returns the process that srun --pty gave its terminal to, if this is that process or one of its
// descendants. The tasks of later steps inherit SLURM_PTY_PORT, but have no terminal.
std::optional<int> task_with_terminal() {
    if (!is_set("SLURM_PTY_PORT") || number_in("SLURM_PROCID") != 0) return std::nullopt;
    const int task = number_in("SLURM_TASK_PID").value_or(0);
    for (const int id : {task, getpid()}) {
        const std::optional<ProcessInfo> process = read_process(id);
        if (process && process->has_terminal) return task;
    }
    return std::nullopt;
}

// A shell gives each command that is typed into it a process group of its own. A script, which
// every task of the step runs, does not.
bool is_typed_into_shell() {
    const std::optional<int> task = task_with_terminal();
    if (!task || task == getpid()) return false;
    if (task != getpgrp() || number_in("SLURM_STEP_NUM_TASKS") == 1) return true;
    throw InputError(
        "this process was started by the first task of srun --pty, and cannot tell whether the "
        "other tasks run it too. If they do, add --launcher slurm; otherwise add --launcher none");
}

// The names of the variables that give a process's place.
struct PlaceVariables {
    const char *task, *tasks, *local_task, *local_tasks;
};

constexpr PlaceVariables kOpenMpi = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
                                     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"};
constexpr PlaceVariables kHydra = {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"};
constexpr PlaceVariables kSlurm = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""};
constexpr PlaceVariables kPmix = {"PMIX_RANK", "", "", ""};
constexpr PlaceVariables kNone = {"", "", "", ""};

struct Case {
    Parent parent;
    bool (*holds)();
    Kind kind;
    const PlaceVariables* place;
};

// The first case that holds is taken. A case is tried if its parent is the process's nearest
// launcher, or if no launcher is visible. A process that meets no case is alone.
constexpr std::array kCases = {
    // Under mpirun or Hydra, Slurm's variables describe their daemons and not the ranks.
    Case{Parent::open_mpi, [] { return is_set("OMPI_COMM_WORLD_SIZE"); }, Kind::mpirun, &kOpenMpi},
    Case{Parent::hydra, [] { return is_set("PMI_SIZE") && is_set("MPI_LOCALNRANKS"); }, Kind::hydra,
         &kHydra},
    Case{Parent::unknown, [] { return has_step_variables() && !are_step_variables_consistent(); },
         Kind::alone, &kNone},
    Case{Parent::step, [] { return has_step_variables() && is_typed_into_shell(); }, Kind::alone,
         &kNone},
    Case{Parent::step, [] { return has_step_variables() && has_pmix_of_own_step(); }, Kind::pmix,
         &kSlurm},
    Case{Parent::unknown,
         [] { return is_set("PMIX_RANK") && !text_in("PMIX_NAMESPACE").starts_with("slurm."); },
         Kind::pmix, &kPmix},
    Case{Parent::step, has_step_variables, Kind::srun, &kSlurm},
    Case{Parent::unknown, [] { return is_set("PMI_SIZE"); }, Kind::hydra, &kHydra},
};

Launcher launcher_of(Kind kind, const PlaceVariables& place) {
    Launcher launcher{.kind = kind, .in_slurm_job = is_set("SLURM_JOB_ID")};
    launcher.task = number_in(place.task).value_or(0);
    launcher.tasks = std::max(number_in(place.tasks).value_or(1), launcher.task + 1);
    launcher.is_task_count_known = &place != &kPmix;
    launcher.local_task = number_in(place.local_task).value_or(0);
    const bool is_step = &place == &kSlurm;
    launcher.local_tasks =
        std::max((is_step ? tasks_on_this_node() : number_in(place.local_tasks)).value_or(1),
                 launcher.local_task + 1);
    if (is_step) launcher.local_gpus = number_in("SLURM_GPUS_ON_NODE");
    if (is_step && is_set("SLURM_STEP_LAUNCHER_PORT")) {
        launcher.launch_id =
            fmt::format("{}.{}", text_in("SLURM_JOB_ID"), text_in("SLURM_STEP_ID"));
        launcher.may_be_alone = is_set("SLURM_PTY_PORT");
    }
    launcher.has_one_gpu_assigned = is_set("CUDA_VISIBLE_DEVICES") &&
                                    text_in("CUDA_VISIBLE_DEVICES").find(',') == std::string::npos;
    return launcher;
}

// Each task of "srun mpirun raymill" starts ranks of its own, which know nothing of the others.
bool is_mpirun_repeated(const std::vector<ProcessInfo>& ancestors) {
    const auto mpirun = std::ranges::find_if(ancestors, is_mpirun);
    return mpirun != ancestors.end() && !task_with_terminal() &&
           nearest_launcher({mpirun + 1, ancestors.end()}) == Parent::step &&
           number_in("SLURM_STEP_NUM_TASKS") > 1;
}

// Hydra's proxies all have the address of one mpiexec among their arguments.
std::string hydra_launch_id(const std::vector<ProcessInfo>& ancestors) {
    for (const ProcessInfo& ancestor : ancestors) {
        const std::vector<std::string_view> words = split(ancestor.command, '\0');
        const auto option = std::ranges::find(words, "--control-port");
        if (role_of(ancestor) == Parent::hydra && words.end() - option > 1)
            return std::string(option[1]);
    }
    return "";
}

Launcher launcher_from_cases(const std::vector<ProcessInfo>& ancestors) {
    const Parent parent = nearest_launcher(ancestors);
    for (const Case& each : kCases) {
        if ((parent == Parent::unknown || parent == each.parent) && each.holds())
            return launcher_of(each.kind, *each.place);
    }
    return launcher_of(Kind::alone, kNone);
}

Launcher chosen_launcher(LauncherChoice choice, const std::vector<ProcessInfo>& ancestors) {
    switch (choice) {
        case LauncherChoice::automatic:
            return launcher_from_cases(ancestors);
        case LauncherChoice::none:
            return launcher_of(Kind::alone, kNone);
        case LauncherChoice::slurm:
            if (has_step_variables()) return launcher_of(Kind::srun, kSlurm);
            throw InputError(
                "--launcher slurm: this process is not a task of srun, since SLURM_PROCID or "
                "SLURM_STEP_NUM_TASKS is not set");
        case LauncherChoice::mpi:
            Launcher launcher = launcher_from_cases(ancestors);
            if (!launcher.has_mpi()) launcher.kind = Kind::pmix;
            return launcher;
    }
    throw std::logic_error("unknown choice of launcher");
}

std::optional<ArrayTask> array_task() {
    const std::optional<int> index = number_in("SLURM_ARRAY_TASK_ID");
    if (!index) return std::nullopt;
    ArrayTask task{*index, number_in("SLURM_ARRAY_TASK_MIN").value_or(0),
                   number_in("SLURM_ARRAY_TASK_MAX").value_or(*index),
                   std::max(number_in("SLURM_ARRAY_TASK_STEP").value_or(1), 1)};
    task.count =
        number_in("SLURM_ARRAY_TASK_COUNT").value_or((task.last - task.first) / task.step + 1);
    return task;
}

}  // namespace

Launcher detect_launcher(LauncherChoice choice) {
    const std::vector<ProcessInfo> ancestors = read_ancestors();
    Launcher launcher = chosen_launcher(choice, ancestors);
    launcher.is_chosen = choice != LauncherChoice::automatic;
    if (choice != LauncherChoice::none) launcher.array = array_task();
    if (launcher.kind != Kind::mpirun && launcher.kind != Kind::hydra) return launcher;
    if (const auto mpirun = std::ranges::find_if(ancestors, is_mpirun); mpirun != ancestors.end())
        launcher.mpirun_process = mpirun->id;
    launcher.is_repeated = !launcher.is_chosen && is_mpirun_repeated(ancestors);
    if (launcher.kind == Kind::mpirun) launcher.launch_id = text_in("PMIX_NAMESPACE");
    if (launcher.kind == Kind::hydra) {
        launcher.launch_id = hydra_launch_id(ancestors);
        launcher.may_be_alone = true;
    }
    return launcher;
}

}  // namespace raymill
