#pragma once

#include <mutex>

#include "loader/animated_mesh.h"

namespace raymill {

// The time within an animation when the shutter opens, at its middle, and when it closes.
struct AnimationClock {
    double open = 0, middle = 0, close = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 mistakes the comparisons with 0.
    auto operator<=>(const AnimationClock&) const = default;
};

// An animated mesh in one frame. It holds only its joints, and each device poses the vertices. A
// mesh whose vertices a caller has moved is posed likewise, by one joint that stands still.
class PosedMesh {
  public:
    // Throws an InputError if the pose is too large for floats.
    PosedMesh(std::shared_ptr<const PreparedMesh> mesh, const Skeleton& skeleton,
              AnimationClock clock);

    PosedMesh(std::shared_ptr<const PreparedMesh> mesh, std::shared_ptr<const MovedVertices> moved);

    const PreparedMesh& mesh() const { return *mesh_; }
    const AnimationClock& clock() const { return clock_; }
    const std::shared_ptr<const MovedVertices>& moved() const { return moved_; }  // may be null
    const PoseKeys& keys() const { return keys_; }

    // The box holds all the keys, in the mesh's own coordinates. It is not tight.
    const Box& bounds() const { return bounds_; }

    // Poses one triangle, at the middle of the shutter.
    Triangle triangle(uint32_t index) const;

    // The first call poses the whole mesh. Any thread may call.
    const PosedArrays& on_host() const;

    // Makes an instance show the arrays that a device has posed. `motion` may be null.
    void point_to(const PosedArrays& arrays, Instance& instance, InstanceMotion* motion) const;

  private:
    struct HostArrays {
        std::once_flag is_made;
        std::vector<Node> nodes;
        std::vector<Triangle> triangles;
        std::vector<Vec3> normals;
        std::vector<Vec4> tangents;
        PosedArrays pointers{};
    };

    Posing posing() const;
    void add_key(const Skeleton::Pose& pose);

    std::shared_ptr<const PreparedMesh> mesh_;
    std::shared_ptr<const MovedVertices> moved_;
    AnimationClock clock_;
    PoseKeys keys_;
    Box bounds_;
    mutable HostArrays host_;
};

}  // namespace raymill
