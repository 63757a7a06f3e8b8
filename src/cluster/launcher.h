// How this process was started, as its launcher's variables tell.
#pragma once

#include <optional>
#include <string>

namespace raymill {

struct Launcher {
    enum class Kind {
        alone,  // which a batch script without srun also is
        mpirun,
        srun_pmix,
        srun,  // without PMI, so its tasks cannot talk to each other
    };

    Kind kind = Kind::alone;
    bool in_slurm_job = false;

    // Of a plain srun. Under MPI, the Communicator knows.
    int task = 0;
    int tasks = 1;
    int local_task = 0;
    int local_tasks = 1;
    std::optional<int> local_gpus;

    // In an array task: the highest index of this submission.
    std::optional<int> last_array_index;

    bool has_mpi() const { return kind == Kind::mpirun || kind == Kind::srun_pmix; }
};

Launcher detect_launcher();

std::string host_name();

}  // namespace raymill
