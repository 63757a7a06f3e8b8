#include "frames/track_points.h"

#include <map>

#include "bvh/convert.h"
#include "kernels/integrator/labels.h"
#include "render/render_request.h"

namespace raymill {
namespace {

constexpr std::uint64_t kQuerySteps = 4;

// So many rays are cast for each point. The second number is for objects that fill little of the
// image, and applies until there is a hit for each point.
constexpr std::uint32_t kUsualRays = 8, kMostRays = 256;

TrackPoint point_at(const GeometryTable& table, const SceneView& view, const Ray& ray,
                    const Hit& hit) {
    const SurfaceInteraction surface = surface_at(view.geometry, ray, hit);
    const uint32_t object = label_of(table.instances[hit.instance], hit.triangle);
    return {
        table.labels[object].object,
        table.mesh_ids[object],
        table.object_to_world[object].inverse().point(to_double(surface.position) + table.origin),
        table.pose_of(hit.instance) != nullptr ? table.meshes[table.instance_meshes[hit.instance]]
                                               : nullptr,
        hit.triangle,
        surface.point.weights};
}

std::vector<TrackPoint> cast_rays(const std::vector<QueryView>& views, const RenderSettings& render,
                                  std::uint64_t key) {
    std::vector<std::pair<SceneView, Camera>> seen;
    seen.reserve(views.size());
    for (const QueryView& view : views)
        seen.emplace_back(view.scene->view(), to_camera(view.camera, view.scene->geometry->origin));
    std::vector<TrackPoint> hits;
    for (uint32_t i = 0; i < render.tracks * (hits.size() < render.tracks ? kMostRays : kUsualRays);
         ++i) {
        const auto which = static_cast<uint32_t>(i % views.size());
        const auto& [scene, camera] = seen[which];
        const Vec2 u =
            to_unit(Sampler(key, which, static_cast<uint32_t>(i / views.size())).pair(0));
        const CameraRay start = camera_ray(
            camera,
            {u.x * static_cast<float>(render.width), u.y * static_cast<float>(render.height)}, {});
        if (!start.exists) continue;
        const Hit hit = trace<Query::closest>(
            scene.geometry, start.ray, kFarthest,
            OpaqueEnough{scene.materials, static_cast<float>(render.label_opacity)});
        if (shows_surface(scene, hit))
            hits.push_back(point_at(*views[which].scene->geometry, scene, start.ray, hit));
    }
    return hits;
}

}  // namespace

std::vector<std::int64_t> query_steps(std::uint64_t steps) {
    const std::uint64_t count = std::min(steps, kQuerySteps);
    std::vector<std::int64_t> chosen = {0};
    for (std::uint64_t i = 1; i < count; ++i)
        chosen.push_back(static_cast<std::int64_t>((steps - 1) * i / (count - 1)));
    return chosen;
}

std::vector<TrackPoint> choose_track_points(const std::vector<QueryView>& views,
                                            const RenderSettings& render, std::uint64_t key) {
    const std::vector<TrackPoint> hits = cast_rays(views, render, key);
    std::map<std::uint32_t, double> totals, taken;
    for (const TrackPoint& hit : hits) ++totals[hit.object];
    std::vector<std::pair<double, std::size_t>> order;
    for (std::size_t i = 0; i < hits.size(); ++i)
        order.emplace_back((taken[hits[i].object]++ + 0.5) / std::sqrt(totals[hits[i].object]), i);
    std::ranges::sort(order);
    std::vector<TrackPoint> points(render.tracks);
    for (std::size_t i = 0; i < points.size() && !hits.empty(); ++i)
        points[i] = hits[order[i % order.size()].second];
    return points;
}

std::vector<std::optional<Double3>> locate_track_points(const std::vector<TrackPoint>& points,
                                                        const GeometryTable& geometry) {
    std::map<std::pair<std::size_t, const PreparedMesh*>, const PosedMesh*> poses;
    for (std::size_t i = 0; i < geometry.poses.size(); ++i)
        poses[{geometry.instances[i].label, &geometry.mesh_of(i)}] = geometry.pose_of(i);
    std::vector<std::optional<Double3>> places(points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        const TrackPoint& point = points[i];
        const std::optional<std::size_t> object = geometry.find_object(point.object, point.mesh_id);
        if (!object) continue;
        Double3 in_file = point.in_file;
        if (point.animated) {
            const PosedMesh* pose = poses[{*object, point.animated.get()}];
            if (pose == nullptr) continue;
            const auto [a, b, c] = corners_of(pose->triangle(point.triangle));
            in_file =
                point.animated->to_source.point(to_double(a) + to_double(b - a) * point.weights.y +
                                                to_double(c - a) * point.weights.z);
        }
        places[i] = geometry.object_to_world[*object].point(in_file);
    }
    return places;
}

}  // namespace raymill
