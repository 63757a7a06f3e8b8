#pragma once

#include <functional>
#include <string>

#include "model/camera.h"

namespace raymill {

// Answers the geometric questions by which cameras are placed and rejected. The host answers them,
// so a camera is the same whatever device renders it. Any thread may ask.
class SceneQueries {
  public:
    // Maps a pixel's index to its value in the instance pass.
    using InstancePass = std::function<std::uint32_t(std::uint32_t pixel)>;

    SceneQueries() = default;
    SceneQueries(const SceneQueries&) = delete;
    SceneQueries& operator=(const SceneQueries&) = delete;
    virtual ~SceneQueries() = default;

    // The name is that of an object or of an entry with "count". An empty name stands for all
    // objects.
    virtual Box box_of(const std::string& name) const = 0;

    // Returns the distance to the first surface straight below the point.
    virtual std::optional<double> distance_down(Double3 point) const = 0;

    // Returns the side of the first surface along the ray, whose direction has unit length.
    enum class Side : std::uint8_t { none, front, back };
    virtual Side side_seen(Double3 point, Double3 direction) const = 0;

    // Returns true if the scene has no lamp or emitter, and daylight does not seem to reach the
    // point.
    virtual bool is_sealed(Double3 point) const = 0;

    // Returns true if no surface is nearer to the point than `radius`.
    virtual bool is_clear(Double3 point, double radius) const = 0;

    // If `subject` names any objects, all others get 0. The result must not outlive the queries.
    virtual InstancePass instance_pass(const CameraDescription& camera,
                                       const std::vector<std::string>& subject) const = 0;
};

}  // namespace raymill
