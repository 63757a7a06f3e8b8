#include "cluster/communicator.h"

#include <fmt/core.h>
#include <mpi.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <list>
#include <set>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "cluster/lone_communicator.h"

namespace raymill {
namespace {

// Under srun, Open MPI 4.1 may let some ranks out of MPI_Init while another is still early in it,
// and a message then crashes that rank. No call can wait for it without sending one.
constexpr std::chrono::milliseconds kPauseAfterInit(300);

bool is_done(MPI_Request& request) {
    int done = 0;
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    return done != 0;
}

// Waits for a request by sleeping, because MPI's own waits spin. Returns false on a timeout.
bool await(MPI_Request request, std::chrono::microseconds most = std::chrono::microseconds::max()) {
    using std::chrono::microseconds;
    for (microseconds pause(20); !is_done(request);
         pause = std::min(2 * pause, microseconds(2000))) {
        if ((most -= pause).count() < 0) return false;
        std::this_thread::sleep_for(pause);
    }
    return true;
}

Launcher as_one_task(Launcher launcher) {
    launcher.task = launcher.local_task = 0;
    launcher.tasks = launcher.local_tasks = 1;
    return launcher;
}

// MPI's default handler ends the whole job on an error, so no result needs checking.
class MpiCommunicator : public Communicator {
  public:
    explicit MpiCommunicator(const Launcher& launcher) : Communicator(as_one_task(launcher)) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
        MPI_Comm_size(MPI_COMM_WORLD, &size_);
        MPI_Comm node = MPI_COMM_NULL;
        MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &node);
        MPI_Comm_rank(node, &local_rank_);
        MPI_Comm_size(node, &local_size_);
        MPI_Comm_free(&node);
    }

    int rank() const override { return rank_; }
    int size() const override { return size_; }
    int local_rank() const override { return local_rank_; }
    int local_size() const override { return local_size_; }

    void sum(std::vector<std::uint64_t>& values) override {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_UINT64_T,
                       MPI_SUM, MPI_COMM_WORLD, &request);
        await(request);
    }

    void broadcast(std::string& text, int source) override {
        constexpr std::size_t kMostAtOnce = 1 << 30;  // MPI counts are ints.
        std::uint64_t size = text.size();
        broadcast_bytes(&size, sizeof(size), source);
        text.resize(size);
        for (std::size_t done = 0; done < size; done += kMostAtOnce) {
            broadcast_bytes(&text[done], std::min(kMostAtOnce, size - done), source);
        }
    }

    std::vector<std::string> exchange(const std::string& own) override {
        std::vector<std::uint64_t> sizes(static_cast<std::size_t>(size_));
        sizes[static_cast<std::size_t>(rank_)] = own.size();
        sum(sizes);
        const std::size_t longest = *std::max_element(sizes.begin(), sizes.end());
        std::string all(longest * sizes.size(), '\0');
        all.replace(longest * static_cast<std::size_t>(rank_), own.size(), own);
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, all.data(), static_cast<int>(longest), MPI_BYTE,
                       MPI_COMM_WORLD, &request);
        await(request);
        std::vector<std::string> texts(sizes.size());
        for (std::size_t i = 0; i < sizes.size(); ++i) texts[i] = all.substr(longest * i, sizes[i]);
        return texts;
    }

    void send(int rank, std::string text) override {
        Transfer& sending = outbox_.emplace_back(Transfer{{rank_, std::move(text)}});
        MPI_Isend(sending.message.text.data(), static_cast<int>(sending.message.text.size()),
                  MPI_BYTE, rank, 0, MPI_COMM_WORLD, &sending.request);
    }

    std::optional<Message> receive() override {
        outbox_.remove_if([](Transfer& each) { return is_done(each.request); });
        MPI_Message probed = MPI_MESSAGE_NULL;
        MPI_Status status{};
        int found = 0;
        MPI_Improbe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &probed, &status);
        if (found != 0) {
            int size = 0;
            MPI_Get_count(&status, MPI_BYTE, &size);
            Transfer& arriving = inbox_.emplace_back(
                Transfer{{status.MPI_SOURCE, std::string(static_cast<std::size_t>(size), '\0')}});
            MPI_Imrecv(arriving.message.text.data(), size, MPI_BYTE, &probed, &arriving.request);
        }
        // A long message completes only while its sender makes MPI progress. Such a message delays
        // the later messages of that sender, but not those of other ranks.
        std::set<int> held_up;
        for (auto each = inbox_.begin(); each != inbox_.end(); ++each) {
            if (!held_up.insert(each->message.sender).second || !is_done(each->request)) continue;
            Message message = std::move(each->message);
            inbox_.erase(each);
            return message;
        }
        return std::nullopt;
    }

    // mpirun kills every rank when one exits with an error, so no rank may exit while rank 0 still
    // has files to write or messages to print.
    void leave(int exit_code, bool orderly) override {
        MPI_Request request = MPI_REQUEST_NULL;
        if (orderly) MPI_Ibarrier(MPI_COMM_WORLD, &request);
        if (orderly && await(request, std::chrono::minutes(5))) {
            MPI_Finalize();
            return;
        }
        // After an abort, mpirun waits for every node to confirm it. For a frozen node, that wait
        // lasts until TCP gives up, a quarter of an hour later, or for ever.
        constexpr int kSecondsToAbort = 10;
        if (launcher().mpirun_process != 0 && local_rank_ == 0)
            kill_later(launcher().mpirun_process, kSecondsToAbort);
        MPI_Abort(MPI_COMM_WORLD, exit_code);
    }

  private:
    struct Transfer {
        Message message;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    static void broadcast_bytes(void* bytes, std::size_t count, int source) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Ibcast(bytes, static_cast<int>(count), MPI_BYTE, source, MPI_COMM_WORLD, &request);
        await(request);
    }

    int rank_ = 0;
    int size_ = 1;
    int local_rank_ = 0;
    int local_size_ = 1;
    std::list<Transfer> inbox_, outbox_;
};

}  // namespace

std::unique_ptr<Communicator> join_communicator(const Launcher& launcher) {
    if (!launcher.has_mpi()) return std::make_unique<LoneCommunicator>(launcher);
    const std::string library = describe_mpi_library();
    const bool is_open_mpi = library.starts_with("Open MPI");
    int size = 1;
    // Open MPI does not speak Hydra's protocol, and inside a Slurm job it would abort.
    if (!is_open_mpi || launcher.kind != Launcher::Kind::hydra) {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        if (is_open_mpi && launcher.kind == Launcher::Kind::pmix && size > 1)
            std::this_thread::sleep_for(kPauseAfterInit);
        if (size >= launcher.tasks) return std::make_unique<MpiCommunicator>(launcher);
        MPI_Finalize();
    }
    if (launcher.tasks == 1) return std::make_unique<LoneCommunicator>(launcher);

    const std::string cause = fmt::format(
        "the launcher started {} processes, but raymill's MPI library ({}) connects only {}",
        launcher.tasks, library, size);
    const bool is_own_launcher = is_open_mpi && launcher.kind == Launcher::Kind::mpirun;
    if (size > 1 || is_own_launcher || launcher.is_chosen)
        throw InputError(cause + ". Start raymill with the mpirun of that library");
    Launcher fixed = launcher;
    fixed.warning = cause +
                    ", so each renders a fixed part of the job. For ranks that share the work as "
                    "they go, start raymill with the mpirun of that library";
    return std::make_unique<LoneCommunicator>(fixed);
}

std::string describe_mpi_library() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> banner{};
    int length = 0;
    MPI_Get_library_version(banner.data(), &length);

    // Keep only the name and version. Open MPI's banner continues after a comma. MPICH's continues
    // for several lines, and is aligned with tabs.
    std::string_view rest = banner.data();
    rest = rest.substr(0, rest.find_first_of(",\n"));
    std::string name;
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest))
        name.append(name.empty() ? "" : " ").append(word);
    return name;
}

}  // namespace raymill
