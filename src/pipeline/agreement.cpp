#include "pipeline/agreement.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <thread>

#include "base/clock.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "dataset/disk.h"
#include "job/format/identity.h"
#include "pipeline/outcome.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

constexpr std::string_view kHostSuffix = ".host";

// Tasks compare their options as soon as they start, and their folders once the scene is loaded.
constexpr double kMostSecondsBetweenStarts = 10;
constexpr double kMostSecondsBetweenLoads = 30;

bool holds_within(double seconds, const std::function<bool()>& condition) {
    for (const Stopwatch watch; !condition();
         std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
        if (stop_was_signalled()) throw Interrupted();
        if (watch.seconds() > seconds) return false;
    }
    return true;
}

bool is_on_local_disk(const std::filesystem::path& folder) {
    constexpr long kZfsMagic = 0x2fc12fc1;
    constexpr std::array<long, 7> kLocalTypes = {
        EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,    F2FS_SUPER_MAGIC,
        TMPFS_MAGIC,      kZfsMagic,       OVERLAYFS_SUPER_MAGIC};
    struct statfs system {};
    return statfs(folder.c_str(), &system) == 0 &&
           std::ranges::count(kLocalTypes, system.f_type) > 0;
}

// Each task writes its selection for the task before it, and takes that of the task after it. A
// file thus has one reader, which removes it.
std::optional<std::string> selection_of_next_task(const Launcher& launcher,
                                                  const RenderOptions& options,
                                                  const std::string& own) {
    const auto path_of = [&](int task) {
        return temporary_path(options.output / kSharingToken,
                              fmt::format("{:x}-{}", hash_bytes(launcher.launch_id), task));
    };
    const std::filesystem::path written =
        temporary_path(options.output / kSharingToken, new_worker_id());
    make_folders(options.output);
    write_whole(written, own);
    publish(written, path_of(launcher.task));

    const std::filesystem::path next = path_of((launcher.task + 1) % launcher.tasks);
    const auto has_come = [&] {
        return std::ranges::count(list_folder(options.output), next.filename().string()) > 0;
    };
    if (!holds_within(std::min(options.timeout_seconds, kMostSecondsBetweenStarts), has_come))
        return std::nullopt;
    std::string selection = read_file(next);
    discard(next);
    return selection;
}

}  // namespace

bool has_own_selection(Communicator& communicator, const RenderOptions& options) {
    const std::string own = options.shard.value_or("") + '\n' + options.job.frames.value_or("");
    if (communicator.size() > 1)
        return std::ranges::count(communicator.exchange(own), own) < communicator.size();
    const Launcher& launcher = communicator.launcher();
    const bool has_selection = options.shard || options.job.frames;
    if (launcher.tasks == 1 || launcher.is_chosen || launcher.launch_id.empty() ||
        !(has_selection || launcher.may_be_alone))
        return false;

    std::optional<std::string> next;
    // A folder that cannot be written is reported later, unless there is nothing to render.
    const Outcome outcome = attempt([&] { next = selection_of_next_task(launcher, options, own); });
    if (outcome.code == ExitCode::stopped) throw Interrupted();
    if (outcome.failed()) return false;
    // Across hosts, silence more likely means a folder that is not shared, which is refused later.
    return next ? next != own : launcher.may_be_alone && launcher.tasks == launcher.local_tasks;
}

void require_same_job(Communicator& communicator, const Job& job, const InputHashes& inputs) {
    if (communicator.size() == 1) return;
    InputHashes own_inputs = inputs;
    own_inputs.insert(job.camera_files.begin(), job.camera_files.end());
    std::string first_job = job.resolved;
    std::string first_inputs = Json(own_inputs).dump();
    communicator.broadcast(first_job, 0);
    communicator.broadcast(first_inputs, 0);

    std::optional<std::string> difference;
    if (first_job != job.resolved)
        difference = first_difference(Json::parse(first_job), Json::parse(job.resolved));
    for (const auto& [key, hash] : Json::parse(first_inputs).get<InputHashes>()) {
        if (!difference && own_inputs[key] != hash)
            difference = "the file that " + key + " names has other contents";
    }
    if (!difference) return;
    throw InputError("the job differs from that of rank 0: " + *difference +
                     ". If each rank has a job of its own, add --launcher none");
}

void require_shared_folder(Communicator& communicator, const std::filesystem::path& dataset) {
    if (communicator.size() == 1) return;
    // A sweep of temporaries removes the token, should this run be killed now.
    std::string token = temporary_path(kSharingToken, new_worker_id());
    Outcome outcome;
    if (communicator.is_root()) outcome = attempt([&] { write_whole(dataset / token, ""); });
    if (outcome.failed()) token.clear();  // A finished dataset may be read-only.
    communicator.broadcast(token, 0);
    if (token.empty()) return;

    // Listing a folder makes NFS forget that a name was absent from it.
    constexpr double kCacheSeconds = 3;
    bool is_shared = false;
    outcome = attempt([&] {
        is_shared = holds_within(kCacheSeconds, [&] {
            std::error_code ignored;
            if (std::filesystem::exists(dataset / token, ignored)) return true;
            const std::filesystem::directory_iterator above(
                std::filesystem::absolute(dataset).parent_path(), ignored);
            return std::ranges::count(list_folder(dataset), token) > 0;
        });
    });
    std::vector<std::uint64_t> barrier = {0};
    communicator.sum(barrier);
    if (communicator.is_root()) discard(dataset / token);
    if (outcome.code == ExitCode::stopped) throw Interrupted();
    if (outcome.failed()) throw RunError(outcome.message);
    if (is_shared) return;
    throw RunError(dataset.string() +
                   ": is not the folder that rank 0 writes to; every rank must write to the same "
                   "shared folder, and not to a disk of its own node");
}

void leave_host_name(const std::filesystem::path& dataset) {
    make_folders(dataset / kJournalFolder);
    write_whole(dataset / kJournalFolder / host_name().append(kHostSuffix), "");
}

void await_other_host(const RenderOptions& options, const Launcher& launcher) {
    const std::filesystem::path& dataset = options.output;
    const double seconds = std::min(options.timeout_seconds, kMostSecondsBetweenLoads);
    const std::filesystem::path folder = dataset / kJournalFolder;
    const std::string own = host_name().append(kHostSuffix);
    const auto has_other_host = [&] {
        return std::ranges::any_of(list_folder(folder), [&](const std::string& name) {
            return name.ends_with(kHostSuffix) && name != own;
        });
    };
    if (!is_on_local_disk(folder) || holds_within(seconds, has_other_host)) return;
    throw RunError(fmt::format(
        "{}: is on a disk of this node, and no task of another node wrote to it within {:g} s; "
        "every task must write to the same shared folder. If each node is to keep a part of its "
        "own, add {}",
        dataset.string(), seconds,
        launcher.kind == Launcher::Kind::hydra ? "--launcher none --shard $PMI_RANK/$PMI_SIZE"
                                               : "--launcher slurm"));
}

}  // namespace raymill
