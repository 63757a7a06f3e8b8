#include "pipeline/job_request.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "base/error.h"
#include "base/parallel.h"
#include "dataset/kept_lists.h"
#include "dataset/mended_lists.h"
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

// Reads the job's list files again, and takes them if they were only mended. Otherwise `job` stays
// as it is, and the result says why.
std::optional<std::string> read_lists_again(const JobRequest& request,
                                            const std::filesystem::path& dataset, Job& job) {
    FileLists patterns = job.lists;
    if (std::erase_if(patterns, [](const auto& each) { return !each.second.is_pattern; }) == 0)
        return std::nullopt;
    Job fresh;
    try {
        fresh = load_job(request.file, request.overrides, patterns);
    } catch (const InputError& error) {
        return std::string("the lists could not be read again, so their old entries stay: ") +
               error.what();
    }
    if (auto objection = adopt_mended_lists(dataset, fresh)) return objection;
    for (auto& [name, list] : fresh.lists) {
        const FileList& before = job.lists.at(name);
        if (list.entries->lines() == before.entries->lines() && !list.replaces) list = before;
    }
    job = std::move(fresh);
    return std::nullopt;
}

void tell_of_list(const std::string& name, const FileList& list,
                  const std::filesystem::path& dataset, bool retries_failed) {
    for (const std::string& notice : list.notices) print_notice(notice);
    if (list.replaces)
        print_notice(fmt::format("{} takes the mended entries of {}", name, list.source));
    if (!list.was_kept) return;
    print_notice(fmt::format("{} keeps to the list of {} {} that {} was started with{}", name,
                             list.entries->size(), list.entries->size() == 1 ? "entry" : "entries",
                             dataset.string(),
                             retries_failed && list.is_pattern
                                 ? ", and reads the failed files again under the same names"
                                 : ""));
}

}  // namespace

AssetCache::Loader open_loader(const LoadLimits& limits, LoaderProcess::StopCheck is_stopping) {
    return pooled_loader(loader_program(), limits, std::move(is_stopping));
}

AssetCache open_cache(const JobRequest& request, LoaderProcess::StopCheck is_stopping) {
    LoadOptions loading = request.loading;
    if (std::error_code ignored; std::filesystem::is_directory(request.file, ignored))
        loading.job_folder = request.file;
    return AssetCache(std::move(loading), open_loader(request.limits, std::move(is_stopping)),
                      {.loaders = allowed_cores()});
}

Job open_job(const JobRequest& request, const std::filesystem::path& dataset, bool speaks,
             bool retries_failed) {
    const FileLists kept = dataset.empty() ? FileLists{} : read_kept_lists(dataset);
    Job job = load_job(request.file, request.overrides, kept);
    if (retries_failed && !kept.empty()) {
        if (auto objection = read_lists_again(request, dataset, job))
            job.warnings.push_back(std::move(*objection));
    }
    if (!speaks) return job;
    for (const std::string& warning : job.warnings) print_notice("warning: " + warning);
    for (const auto& [name, list] : job.lists) tell_of_list(name, list, dataset, retries_failed);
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
