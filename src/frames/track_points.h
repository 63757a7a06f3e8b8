// Chooses the surface points that are tracked through a clip, and finds them again in each step.
#pragma once

#include "model/camera.h"
#include "scene/snapshot.h"

namespace raymill {

struct TrackPoint {
    std::uint32_t object = 0;  // its id
    std::uint64_t mesh_id = 0;
    Double3 in_file;

    // A point of an animated mesh is given by these instead.
    std::shared_ptr<const PreparedMesh> animated;
    std::uint32_t triangle = 0;
    Vec3 weights{};
};

// Returns the steps in which points are chosen. There are a few, so that what comes into view later
// is tracked too.
std::vector<std::int64_t> query_steps(std::uint64_t steps);

struct QueryView {
    std::shared_ptr<const SceneSnapshot> scene;
    CameraDescription camera;
};

// Each point is visible in one of the views. An object's share of them goes with the square root of
// its pixels. If the views show no surface at all, no scene has the points.
std::vector<TrackPoint> choose_track_points(const std::vector<QueryView>& views,
                                            const RenderSettings& render, std::uint64_t key);

// Returns each point's place in the world, unless the scene lacks its object.
std::vector<std::optional<Double3>> locate_track_points(const std::vector<TrackPoint>& points,
                                                        const GeometryTable& geometry);

}  // namespace raymill
