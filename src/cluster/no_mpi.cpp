// Stands in for communicator.cpp in a program that is not linked to MPI.
#include <fmt/core.h>

#include "base/error.h"
#include "cluster/communicator.h"
#include "cluster/lone_communicator.h"

namespace raymill {

std::unique_ptr<Communicator> join_communicator(const Launcher& launcher) {
    if (!launcher.has_mpi()) return std::make_unique<LoneCommunicator>(launcher);
    if (launcher.is_chosen) {
        throw InputError(
            "--launcher mpi: this raymill has no MPI. Leave the option out, or use a raymill whose "
            "--version names an MPI library");
    }
    if (!launcher.is_task_count_known) {
        throw InputError(
            "this raymill has no MPI, and the launcher does not say how many processes it started. "
            "Add --launcher none --shard $PMIX_RANK/N, where N is their number");
    }
    Launcher fixed = launcher;
    if (launcher.tasks > 1) {
        fixed.warning = fmt::format(
            "the launcher started {} processes, but this raymill has no MPI, so each renders a "
            "fixed part of the job. For ranks that share the work as they go, use a raymill whose "
            "--version names an MPI library",
            launcher.tasks);
    }
    return std::make_unique<LoneCommunicator>(fixed);
}

std::string describe_mpi_library() {
    return "none; under mpirun or srun, each process renders a fixed part of the job";
}

}  // namespace raymill
