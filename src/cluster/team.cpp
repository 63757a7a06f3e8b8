#include "cluster/team.h"

#include <mpi.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace raymill {
namespace {

class LoneTeam : public Team {
  public:
    int rank() const override { return 0; }
    int size() const override { return 1; }
    int local_rank() const override { return 0; }
    void sum(std::vector<std::uint64_t>& /*values*/) override {}
    void broadcast(std::string& /*text*/, int /*source*/) override {}
};

// MPI's own waits spin.
void await(MPI_Request request) {
    using std::chrono::microseconds;
    microseconds pause(20);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && done == 0;) {
        std::this_thread::sleep_for(pause);
        pause = std::min(2 * pause, microseconds(2000));
    }
}

// MPI's default handler ends the whole job on an error, so no result needs checking.
class MpiTeam : public Team {
  public:
    MpiTeam() {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm node = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
        MPI_Comm_rank(node, &local_rank_);
        MPI_Comm_free(&node);
    }

    // mpirun kills every rank when one exits with an error, so none may leave while rank 0 still
    // has something to write or say.
    ~MpiTeam() override {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibarrier(MPI_COMM_WORLD, &request);
        await(request);
        MPI_Finalize();
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    int local_rank() const override { return local_rank_; }

    void sum(std::vector<std::uint64_t>& values) override {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_UINT64_T,
                       MPI_SUM, MPI_COMM_WORLD, &request);
        await(request);
    }

    void broadcast(std::string& text, int source) override {
        constexpr std::size_t kMostAtOnce = 1 << 30;  // counts are ints
        std::uint64_t size = text.size();
        broadcast_bytes(&size, sizeof(size), source);
        text.resize(size);
        for (std::size_t done = 0; done < size; done += kMostAtOnce) {
            broadcast_bytes(&text[done], std::min(kMostAtOnce, size - done), source);
        }
    }

  private:
    static void broadcast_bytes(void* bytes, std::size_t count, int source) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibcast(bytes, static_cast<int>(count), MPI_BYTE, source, MPI_COMM_WORLD, &request);
        await(request);
    }

    int rank_ = 0;
    int size_ = 1;
    int local_rank_ = 0;
};

}  // namespace

std::unique_ptr<Team> make_lone_team() { return std::make_unique<LoneTeam>(); }

std::unique_ptr<Team> join_team() {
    // mpirun sets the first, and `srun --mpi=pmix` the second. Slurm's own variables say nothing:
    // a batch script has them too, and under srun without PMI, MPI_Init aborts.
    for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK"}) {
        if (std::getenv(variable) != nullptr) return std::make_unique<MpiTeam>();
    }
    return make_lone_team();
}

std::string host_name() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

}  // namespace raymill
