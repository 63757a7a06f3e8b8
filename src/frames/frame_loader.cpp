#include "frames/frame_loader.h"

#include <utility>

#include "base/error.h"
#include "base/profile_range.h"

namespace raymill {

PrefetchedFrame FrameLoader::prefetch(std::uint64_t id) {
    const ProfileRange range("plan frame");
    if (const std::optional<std::size_t> axis = job_.file_axis) {
        const std::uint64_t entry = id / job_.stride_of(*axis) % job_.axes[*axis].size;
        if (std::exchange(file_entry_, entry) != entry) requester_.release_transient_files();
    }
    if (clips_) return clips_->prefetch(id);
    PrefetchedFrame prefetched{planner_.plan(id), nullptr};
    if (purpose_ == Purpose::plan || !prefetched.planned.scene) return prefetched;
    prefetched.requested = requester_.request(prefetched.planned.scene);
    if (placed_scene_.lock() != prefetched.requested) {
        placed_scene_ = prefetched.requested;
        prefetched.starts_placing = has_place_rules(*prefetched.planned.scene);
        arrangement_ =
            prefetched.starts_placing ? placer_.start(prefetched.requested) : ScenePlacer::Future();
    }
    prefetched.arrangement = arrangement_;
    return prefetched;
}

FrameTask FrameLoader::load(PrefetchedFrame prefetched) {
    const ProfileRange range("load frame");
    if (clips_) return clips_->load(std::move(prefetched));
    PlannedFrame& planned = prefetched.planned;
    const bool is_new_scene = !planned.scene || planned.scene != description_;
    if (is_new_scene) switch_scene(prefetched);
    std::string error = scene_error_;
    LoadedScene scene = scene_;
    try {
        planned.frame.camera = planned.camera(measure_);
        if (scene.has_camera_lights) scene.snapshot = seen_from(*planned.frame.camera);
    } catch (const InputError& failure) {
        if (error.empty()) error = failure.what();
    }
    return {std::move(planned.frame), std::move(scene), std::move(error), is_new_scene};
}

LoadedScene FrameLoader::load_scene(const RequestedScene& requested,
                                    const ScenePlacer::Future& arrangement) {
    try {
        return sync_.load(requested, LightSampling::by_power, arrangement);
    } catch (const std::bad_alloc&) {
        throw InputError("the scene does not fit in memory");
    }
}

void FrameLoader::switch_scene(const PrefetchedFrame& prefetched) {
    description_ = prefetched.planned.scene;
    scene_error_ = prefetched.planned.error;
    scene_ = {};
    measured_ = {};
    if (!description_) return;
    if (purpose_ == Purpose::plan) {
        scene_ = planned_scene(*description_);
        return;
    }
    try {
        scene_ = load_scene(*prefetched.requested, prefetched.arrangement);
        measured_ = MeasuredScene::of(scene_);
    } catch (const InputError& error) {
        scene_error_ = error.what();
    }
}

MeasuredScene FrameLoader::measured_scene() {
    if (clips_) return clips_->measured_scene();
    if (scene_error_.empty() && !measured_.geometry) {  // only a plan gets here
        auto geometry_only = std::make_shared<SceneDescription>(*description_);
        geometry_only->environment = {};
        measured_ =
            MeasuredScene::of(load_scene(*requester_.request(std::move(geometry_only)), {}));
    }
    return measured_;
}

}  // namespace raymill
