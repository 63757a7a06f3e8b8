#include "frames/frame_loader.h"

#include <utility>

#include "base/error.h"
#include "base/profile_range.h"

namespace raymill {

std::vector<std::uint32_t> subject_ids(const SceneDescription& scene,
                                       const std::vector<std::string>& names) {
    const auto is_mesh = [](const PlacedObject& placed) {
        const ObjectDescription& object = *placed.description;
        return object.file || (object.arrays && !object.arrays->faces.empty());
    };
    const bool has_meshes = std::ranges::any_of(scene.objects, is_mesh);
    std::vector<std::uint32_t> ids;
    for (const PlacedObject& placed : scene.objects) {
        const ObjectDescription& object = *placed.description;
        if (names.empty() ? is_mesh(placed) || !has_meshes
                          : std::ranges::count(names, object.name) > 0)
            ids.push_back(object.id);
    }
    return ids;
}

PrefetchedFrame FrameLoader::prefetch(std::uint64_t id) {
    const ProfileRange range("plan frame");
    PrefetchedFrame prefetched{planner_.plan(id), nullptr};
    if (const std::optional<std::size_t> axis = job_.file_axis) {
        const std::uint64_t entry = id / job_.stride_of(*axis) % job_.axes[*axis].size;
        if (std::exchange(file_entry_, entry) != entry) requester_.release_transient_files();
    }
    if (purpose_ == Purpose::render && prefetched.planned.scene)
        prefetched.requested = requester_.request(prefetched.planned.scene);
    return prefetched;
}

FrameTask FrameLoader::load(PrefetchedFrame prefetched) {
    const ProfileRange range("load frame");
    PlannedFrame& planned = prefetched.planned;
    const bool is_new_scene = !planned.scene || planned.scene != description_;
    if (is_new_scene) switch_scene(prefetched);
    std::string error = scene_error_;
    try {
        planned.frame.camera =
            planned.camera([this](Double3 center, const std::vector<std::string>& objects) {
                return radius_about(center, objects);
            });
    } catch (const InputError& failure) {
        if (error.empty()) error = failure.what();
    }
    return {std::move(planned.frame), scene_, std::move(error), is_new_scene};
}

LoadedScene FrameLoader::load_scene(const RequestedScene& requested) {
    try {
        return sync_.load(requested);
    } catch (const std::bad_alloc&) {
        throw InputError("the scene does not fit in memory");
    }
}

void FrameLoader::switch_scene(const PrefetchedFrame& prefetched) {
    description_ = prefetched.planned.scene;
    scene_error_ = prefetched.planned.error;
    scene_ = {};
    if (!description_) return;
    if (purpose_ == Purpose::plan) {
        SceneRecord record;
        for (const PlacedObject& object : description_->objects)
            record.objects.push_back({object.description, {}});
        scene_.record = std::make_shared<SceneRecord>(std::move(record));
        return;
    }
    try {
        scene_ = load_scene(*prefetched.requested);
    } catch (const InputError& error) {
        scene_error_ = error.what();
    }
}

double FrameLoader::radius_about(Double3 center, const std::vector<std::string>& objects) {
    if (!scene_error_.empty()) return 1;
    if (!scene_.snapshot) {  // only a plan gets here
        auto geometry_only = std::make_shared<SceneDescription>(*description_);
        geometry_only->environment = {};
        scene_.snapshot = load_scene(*requester_.request(std::move(geometry_only))).snapshot;
    }
    const std::shared_ptr<const GeometryTable>& geometry = scene_.snapshot->geometry;
    std::vector<std::uint32_t> ids = subject_ids(*description_, objects);
    if (last_fit_.geometry.lock() != geometry || last_fit_.center != center ||
        last_fit_.ids != ids) {
        const double radius = subject_radius(*geometry, center, ids);
        last_fit_ = {geometry, center, std::move(ids), radius};
    }
    return last_fit_.radius;
}

}  // namespace raymill
