#include "frames/scene_measure.h"

#include "frames/host_queries.h"

namespace raymill {
namespace {

// Returns the sorted ids of the named objects. If no names are given, the subject is the objects
// from files or arrays, or all objects if there are none of those.
std::vector<std::uint32_t> subject_ids(const SceneRecord& scene,
                                       const std::vector<std::string>& names) {
    const auto is_mesh = [](const ObjectRecord& record) {
        const ObjectDescription& object = *record.description;
        return object.file || (object.arrays && !object.arrays->faces.empty());
    };
    const bool has_meshes = std::ranges::any_of(scene.objects, is_mesh);
    std::vector<std::uint32_t> ids;
    for (const ObjectRecord& record : scene.objects) {
        const ObjectDescription& object = *record.description;
        const auto is_named = [&](const std::string& name) { return object.is_named(name); };
        if (names.empty() ? is_mesh(record) || !has_meshes : std::ranges::any_of(names, is_named))
            ids.push_back(object.id);
    }
    return ids;
}

std::optional<Double3> center_of(const MeasuredScene& scene, const std::string& name) {
    if (!scene.geometry) return Double3{};
    const Box box = scene.box_of(name);
    return box.empty() ? std::nullopt : std::optional(box.center());
}

std::optional<Affine> pose_of(const MeasuredScene& scene, const std::string& name) {
    if (!scene.geometry) return std::nullopt;
    for (const ObjectRecord& object : scene.record->objects) {
        if (object.description->name == name) return object.to_world;
    }
    return std::nullopt;
}

}  // namespace

Box MeasuredScene::box_of(const std::string& name) const {
    Box box;
    for (std::size_t i = 0; i < record->objects.size(); ++i) {
        const ObjectDescription& object = *record->objects[i].description;
        if (!name.empty() && !object.is_named(name)) continue;
        if (paths && seconds && paths->by_id.contains(object.id)) {
            const ObjectPath& path = paths->by_id.at(object.id);
            box.add((path.placement(*seconds) * path.file_to_object).around(path.bounds));
        } else {
            box.add(geometry->boxes[i]);
        }
    }
    return box;
}

SceneMeasure SceneMeasurer::of(const std::function<MeasuredScene()>& scene) {
    return {[this, scene](Double3 center, const std::vector<std::string>& names) {
                return radius(scene(), center, names);
            },
            [scene](const std::string& name) { return center_of(scene(), name); },
            [scene](const std::string& name) { return pose_of(scene(), name); },
            [scene](const RenderSettings& render) { return query_scene(scene(), render); }};
}

double SceneMeasurer::radius(const MeasuredScene& scene, Double3 center,
                             const std::vector<std::string>& names) {
    if (!scene.geometry) return 1;
    std::vector<std::uint32_t> ids = subject_ids(*scene.record, names);
    const std::lock_guard lock(mutex_);
    if (last_fit_.geometry.lock() != scene.geometry || last_fit_.center != center ||
        last_fit_.ids != ids) {
        const double found = subject_radius(*scene.geometry, center, ids);
        last_fit_ = {scene.geometry, center, std::move(ids), found};
    }
    return last_fit_.radius;
}

}  // namespace raymill
