// Works out how this process was started, and so which part of a job is its own.
#pragma once

#include <optional>
#include <string>

#include "cluster/processes.h"

namespace raymill {

// A task of a Slurm job array. The range describes one submission, which may be part of a larger
// array.
struct ArrayTask {
    int index = 0;
    int first = 0;
    int last = 0;
    int step = 1;
    int count = 1;

    // A list such as 0,2,5 is not a range.
    bool is_range() const { return count == (last - first) / step + 1; }
};

struct Launcher {
    enum class Kind {
        alone,  // This includes a batch script or an interactive shell that does not call srun.
        mpirun,
        hydra,  // This is MPICH's mpiexec, or another launcher that speaks its protocol.
        pmix,   // This is srun --mpi=pmix, or another launcher that speaks PMIx.
        srun,   // Without PMIx, the tasks cannot communicate.
    };

    Kind kind = Kind::alone;
    bool in_slurm_job = false;

    // The process's place among those that the launcher started. A Communicator's launcher counts
    // only the processes that it cannot reach, so under MPI it has one task.
    int task = 0;
    int tasks = 1;
    int local_task = 0;
    int local_tasks = 1;
    bool is_task_count_known = true;  // PMIx alone gives the count only to an MPI library.

    std::optional<int> local_gpus;
    bool has_one_gpu_assigned = false;  // CUDA_VISIBLE_DEVICES has a single entry.
    std::optional<ArrayTask> array;

    bool is_chosen = false;    // The user named the launcher, and it was not detected.
    int mpirun_process = 0;    // This is 0 unless mpirun is among this process's ancestors.
    bool is_repeated = false;  // Each task of a step has started an mpirun of its own.
    std::string warning;

    // All processes of one launch have this name, and no others. It is empty if there is none.
    std::string launch_id;
    // The other processes may well do something else, as the tasks beside an interactive shell do.
    bool may_be_alone = false;

    bool has_mpi() const { return kind != Kind::alone && kind != Kind::srun; }
};

// The values of --launcher.
enum class LauncherChoice { automatic, none, mpi, slurm };

// Throws an InputError if the choice is impossible, or if the process's part cannot be told.
Launcher detect_launcher(LauncherChoice choice);

}  // namespace raymill
