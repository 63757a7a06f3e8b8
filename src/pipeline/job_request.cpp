#include "pipeline/job_request.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/parallel.h"
#include "dataset/kept_lists.h"
#include "pipeline/log.h"

namespace raymill {
namespace {

// raymill-loader is opened now and run through its descriptor, so that a week-long job outlasts a
// rebuild or an upgrade. If raymill was copied without it, raymill loads the files itself.
std::string loader_program() {
    std::error_code error;
    const std::filesystem::path beside =
        std::filesystem::read_symlink(kOwnProgram, error).replace_filename("raymill-loader");
    static const int descriptor = error ? -1 : open(beside.c_str(), O_RDONLY | O_CLOEXEC);
    return descriptor < 0 ? kOwnProgram : fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace

AssetCache open_cache(const JobRequest& request, LoaderProcess::StopCheck is_stopping) {
    return AssetCache(request.loading,
                      pooled_loader(loader_program(), request.limits, std::move(is_stopping)),
                      {.loaders = allowed_cores()});
}

Job open_job(const JobRequest& request, const std::filesystem::path& dataset, bool speaks) {
    Job job = load_job(request.file, request.overrides,
                       dataset.empty() ? FileLists{} : read_kept_lists(dataset));
    if (!speaks) return job;
    for (const std::string& warning : job.warnings) print_notice("warning: " + warning);
    for (const auto& [name, list] : job.lists) {
        if (!list.was_kept) continue;
        print_notice(fmt::format(
            "{} keeps to the list of {} {} that {} was started with", name, list.entries->size(),
            list.entries->size() == 1 ? "entry" : "entries", dataset.string()));
    }
    return job;
}

FrameSet select_frames(const std::optional<std::string>& text, const Job& job) {
    if (!text) return FrameSet::all(job.frame_count());
    FrameSet frames = FrameSet::parse(*text);
    if (frames.size() == 0) throw InputError("names no frame");
    if (const std::uint64_t last = frames[frames.size() - 1]; last >= job.frame_count()) {
        throw InputError(fmt::format("there is no frame {}: the job's ids are 0 to {}", last,
                                     job.frame_count() - 1));
    }
    return frames;
}

FileLists share_lists(Communicator& communicator, const FileLists& lists) {
    if (communicator.size() == 1) return lists;
    const auto share = [&](std::string text) {
        communicator.broadcast(text, 0);
        return text;
    };
    FileLists shared;
    auto own = lists.begin();
    for (auto left = std::stoull(share(std::to_string(lists.size()))); left > 0; --left) {
        const bool sends = communicator.is_root();
        const std::string name = share(sends ? own->first : "");
        const bool is_json =
            share(sends && own->second.entries->form() == EntryList::Form::json ? "json" : "") ==
            "json";
        shared[name].entries =
            std::make_shared<EntryList>(is_json ? EntryList::Form::json : EntryList::Form::paths,
                                        share(sends ? own->second.entries->lines() : ""));
        if (sends) ++own;
    }
    return shared;
}

}  // namespace raymill
