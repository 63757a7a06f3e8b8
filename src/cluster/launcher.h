// Detects how this process was started, from its launcher's environment variables.
#pragma once

#include <optional>
#include <string>

namespace raymill {

struct Launcher {
    enum class Kind {
        alone,  // This includes a batch script that does not call srun.
        mpirun,
        srun_pmix,
        srun,  // Without PMI, the tasks cannot communicate.
    };

    Kind kind = Kind::alone;
    bool in_slurm_job = false;

    // These fields describe an srun step without MPI. Under MPI, ask the Communicator instead.
    int task = 0;
    int tasks = 1;
    int local_task = 0;
    int local_tasks = 1;
    std::optional<int> local_gpus;

    // In a job array, this is the highest index of the submission.
    std::optional<int> last_array_index;

    bool has_mpi() const { return kind == Kind::mpirun || kind == Kind::srun_pmix; }
};

Launcher detect_launcher();

std::string host_name();

}  // namespace raymill
