#pragma once

#include <cstdint>
#include <vector>

#include "base/quaternion.h"
#include "model/placement.h"

namespace raymill {

// The path of a simulated body through a clip.
class Trajectory {
  public:
    static constexpr int kTicksPerSecond = 240;

    // The pose of its centre of mass, in the simulation's own precision and coordinates.
    struct Key {
        std::array<float, 3> position;
        std::array<float, 4> rotation;  // [w, x, y, z]

        bool operator==(const Key&) const = default;
    };

    // A key's position is at origin + position / scale in the world.
    Trajectory(const Key& first, const Throw& start, Double3 origin, double scale)
        : keys_{{0, first}}, start_(start), origin_(origin), scale_(scale) {}

    // Ticks must come in order. A body at rest takes no memory.
    void add(std::uint32_t tick, const Key& key);

    std::size_t size() const { return keys_.size(); }

    // Returns the rigid transform from where the body starts to where it is at this time. Before
    // time 0 it has its first velocities.
    Affine move_at(double seconds) const;

  private:
    Affine pose_of(const Key& a, const Key& b, double blend) const;

    std::vector<std::pair<std::uint32_t, Key>> keys_;
    Throw start_;
    Double3 origin_;
    double scale_;
};

}  // namespace raymill
