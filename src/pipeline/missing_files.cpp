#include "pipeline/missing_files.h"

#include <fmt/core.h>

#include <thread>

#include "base/file.h"
#include "dataset/disk.h"
#include "pipeline/outcome.h"

namespace raymill {
namespace {

// A message is one of these characters, and then a path. The dispatcher's messages are JSON.
constexpr char kCanYouRead = '?', kReadable = '+', kUnreadable = '-';

constexpr std::size_t kMostWitnesses = 16;
constexpr std::chrono::seconds kMountPatience(10);

// Gives the reason why the file cannot be read, or an empty string. A dead mount may never answer,
// so the thread is not joined.
std::future<std::string> try_to_read(const std::string& path) {
    std::packaged_task<std::string()> task([path] {
        return attempt([&] {
                   require_readable(path);
                   if (DiskFile(path, DiskFile::Mode::read).read_at(0, 1).empty())
                       throw InputError("is empty");
               })
            .message;
    });
    std::future<std::string> cause = task.get_future();
    std::thread(std::move(task)).detach();
    return cause;
}

std::set<std::string> paths_in(const SceneDescription& scene) {
    std::set<std::string> paths;
    for_each_file(scene, [&](const InputFile& file, bool /*is_bare*/) { paths.insert(file.path); });
    return paths;
}

}  // namespace

MissingFiles::MissingFiles(Communicator& communicator, const std::vector<RankBinding>& bindings)
    : communicator_(communicator), bindings_(bindings) {
    std::set<std::string> hosts = {bindings[static_cast<std::size_t>(communicator.rank())].host};
    std::vector<int> others;
    for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
        if (hosts.insert(bindings[rank].host).second) others.push_back(static_cast<int>(rank));
    }
    // The witnesses are spread out, since neighbouring nodes tend to fail together.
    const std::size_t count = std::min(others.size(), kMostWitnesses);
    for (std::size_t i = 0; i < count; ++i) witnesses_.insert(others[i * others.size() / count]);
    has_other_hosts_ = count > 0;
}

std::optional<std::string> MissingFiles::find_local_loss(const SceneDescription& scene,
                                                         const std::atomic<bool>& stop) {
    if (!has_other_hosts_) return std::nullopt;
    for (const std::string& path : paths_in(scene)) {
        if (missing_everywhere_.contains(path)) continue;
        std::future<std::string> attempt = try_to_read(path);
        const std::string cause = attempt.wait_for(kMountPatience) == std::future_status::ready
                                      ? attempt.get()
                                      : "the file system does not answer";
        if (cause.empty()) continue;

        std::unique_lock lock(mutex_);
        question_ = {.path = path};
        while (!question_->is_settled() && !stop)
            settled_.wait_for(lock, std::chrono::milliseconds(100));
        if (const std::optional<int> reader = std::exchange(question_, std::nullopt)->reader) {
            return fmt::format("{}: {}; but {} can read that file", path, cause,
                               bindings_[static_cast<std::size_t>(*reader)].host);
        }
        missing_everywhere_.insert(path);
    }
    return std::nullopt;
}

bool MissingFiles::take(const Communicator::Message& message) {
    const char kind = message.text.at(0);
    if (kind != kCanYouRead && kind != kReadable && kind != kUnreadable) return false;
    const std::string path = message.text.substr(1);
    if (kind == kCanYouRead) {
        answers_.push_back({message.sender, path, try_to_read(path)});
        answers_.back().cause.wait_for(std::chrono::milliseconds(1));
        return true;
    }
    witnesses_.insert(message.sender);
    const std::lock_guard lock(mutex_);
    if (!question_ || question_->path != path) return true;
    question_->awaited.erase(message.sender);
    if (kind == kReadable) question_->reader = message.sender;
    settled_.notify_all();
    return true;
}

void MissingFiles::poll(double now) {
    answers_.remove_if([&](Answer& answer) {
        if (answer.cause.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
            return false;
        communicator_.send(answer.asker,
                           (answer.cause.get().empty() ? kReadable : kUnreadable) + answer.path);
        return true;
    });
    const std::lock_guard lock(mutex_);
    if (!question_ || question_->is_settled()) return;
    if (!question_->asked_at) {
        question_->asked_at = now;
        question_->awaited = witnesses_;
        for (const int rank : witnesses_) communicator_.send(rank, kCanYouRead + question_->path);
    } else if (now - *question_->asked_at > static_cast<double>(kMountPatience.count())) {
        for (const int rank : std::exchange(question_->awaited, {})) witnesses_.erase(rank);
    }
}

}  // namespace raymill
