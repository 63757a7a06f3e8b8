#include "pipeline/frame_source.h"

#include "base/error.h"

namespace raymill {
namespace {

LoadedScene with_record(std::shared_ptr<const FlatScene> flat) {
    SceneRecord record{flat->object_to_world, {}, flat->warnings};
    for (const FlatScene::Input& input : flat->inputs) record.inputs[input.file.name] = input.hash;
    return {std::move(flat), std::move(record), {}};
}

}  // namespace

FrameSource::FrameSource(const Job& job, AssetCache& cache, std::shared_ptr<const FlatScene> common,
                         const FrameSet& frames, int rank, int ranks)
    : job_(job),
      cache_(cache),
      common_(std::move(common)),
      frames_(frames),
      rank_(static_cast<std::uint64_t>(rank)),
      ranks_(static_cast<std::uint64_t>(ranks)) {}

std::optional<FrameTask> FrameSource::next() {
    while (index_ < frames_.size() && !is_mine(index_)) ++index_;
    if (index_ == frames_.size()) return std::nullopt;
    FrameDescription frame = describe_frame(job_, frames_[index_++]);
    const bool is_new = !scene_ || frame.file != scene_file_;
    if (is_new) {
        scene_ = std::make_shared<LoadedScene>(load(frame));
        scene_file_ = frame.file;
    }
    return FrameTask{std::move(frame), scene_, is_new};
}

// Ranks take runs of frames in turn. A run is as long as an asset's views when there are assets
// enough for all, so that few are loaded twice.
bool FrameSource::is_mine(std::uint64_t index) const {
    const std::uint64_t views = job_.view_count();
    const std::uint64_t run = job_.axis && frames_.size() / views >= 2 * ranks_ ? views : 1;
    return index / run % ranks_ == rank_;
}

LoadedScene FrameSource::load(const FrameDescription& frame) {
    if (!job_.axis) return with_record(common_);
    try {
        auto flat =
            std::make_shared<FlatScene>(flatten_scene(scene_with(job_, frame.file), cache_));
        cache_.drop_unused();
        return with_record(std::move(flat));
    } catch (const InputError& error) {
        return {nullptr, {}, error.what()};
    } catch (const std::bad_alloc&) {
        return {nullptr, {}, frame.file + ": does not fit in memory"};
    }
}

}  // namespace raymill
