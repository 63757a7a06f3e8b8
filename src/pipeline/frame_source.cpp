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
    const std::uint64_t id = frames_[index_++];
    const std::string file = file_of_frame(job_, id);
    const bool is_new = !scene_ || file != scene_file_;
    if (is_new) {
        scene_ = std::make_shared<LoadedScene>(load(file));
        scene_file_ = file;
        radius_.reset();
    }
    return FrameTask{
        describe_frame(job_, id, [this](Double3 center) { return radius_about(center); }), scene_,
        is_new};
}

double FrameSource::radius_about(Double3 center) {
    if (!radius_ || radius_->first != center)
        radius_ = {center, scene_->flat ? subject_radius(*scene_->flat, center) : 1};
    return radius_->second;
}

// Ranks take runs of frames in turn. A run is as long as an asset's views when there are assets
// enough for all, so that few are loaded twice.
bool FrameSource::is_mine(std::uint64_t index) const {
    const std::uint64_t views = job_.view_count();
    const std::uint64_t run = job_.axis && frames_.size() / views >= 2 * ranks_ ? views : 1;
    return index / run % ranks_ == rank_;
}

LoadedScene FrameSource::load(const std::string& file) {
    if (!job_.axis) return with_record(common_);
    try {
        auto flat = std::make_shared<FlatScene>(flatten_scene(scene_with(job_, file), cache_));
        cache_.drop_unused();
        return with_record(std::move(flat));
    } catch (const InputError& error) {
        return {nullptr, {}, error.what()};
    } catch (const std::bad_alloc&) {
        return {nullptr, {}, file + ": does not fit in memory"};
    }
}

}  // namespace raymill
