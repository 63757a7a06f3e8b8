#include "render/frame_motion.h"

#include <map>

#include "bvh/convert.h"
#include "render/render_request.h"

namespace raymill {
namespace {

// An object that is gone is taken to stand still, so its flow is that of the camera.
ObjectChange change_of(const GeometryTable& now, std::size_t object, const GeometryTable& later) {
    ObjectChange result{.center = now.labels[object].center,
                        .shift = to_float(now.origin - later.origin)};
    const std::optional<std::size_t> same =
        later.find_object(now.labels[object].object, now.mesh_ids[object]);
    result.remains = same.has_value();
    if (!same || later.object_to_world[*same] == now.object_to_world[object]) return result;
    const Affine move = later.object_to_world[*same] * now.object_to_world[object].inverse();
    const Double3 center = to_double(result.center);
    result.change = linear_part(
        {move.x - Double3{1, 0, 0}, move.y - Double3{0, 1, 0}, move.z - Double3{0, 0, 1}, {}});
    result.shift = to_float(move.point(center + now.origin) - later.origin - center);
    return result;
}

}  // namespace

FlowTables::FlowTables(const std::shared_ptr<const SceneSnapshot>& scene,
                       const CameraDescription& own_camera, const FrameMotion* motion,
                       PassType pass) {
    FrameMotion::Step step;
    if (motion != nullptr) step = pass == PassType::flow ? motion->next : motion->previous;
    if (!step.scene) step = {scene, own_camera};
    other = step.scene;
    const GeometryTable& now = *scene->geometry;
    const GeometryTable& later = *other->geometry;
    camera = to_camera(step.camera, later.origin);
    for (std::size_t i = 0; i < now.labels.size(); ++i) changes.push_back(change_of(now, i, later));

    const auto key_of = [](const GeometryTable& table, uint32_t instance) {
        return std::pair(table.labels[table.instances[instance].label].object,
                         &table.mesh_of(instance));
    };
    std::map<std::pair<uint32_t, const PreparedMesh*>, uint32_t> posed;
    for (uint32_t i = 0; i < later.poses.size(); ++i) {
        if (later.poses[i]) posed[key_of(later, i)] = i;
    }
    counterparts.assign(now.instances.size(), kNoInstance);
    for (uint32_t i = 0; i < now.poses.size(); ++i) {
        if (!now.poses[i]) continue;
        if (const auto found = posed.find(key_of(now, i)); found != posed.end()) {
            counterparts[i] = found->second;
        } else {
            changes[now.instances[i].label].remains = false;
        }
    }
}

std::vector<Vec4> track_points_of(const FrameMotion& motion, Double3 origin) {
    std::vector<Vec4> points;
    points.reserve(motion.track_points.size());
    for (const std::optional<Double3>& point : motion.track_points)
        points.push_back(point ? Vec4{to_float(*point - origin), 1} : Vec4{});
    return points;
}

}  // namespace raymill
