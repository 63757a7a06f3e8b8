// Finds the places of a scene's objects that have `place`. The result depends on the bodies alone.
#pragma once

#include <functional>

#include "physics/body.h"
#include "physics/shape_cache.h"
#include "physics/trajectory.h"

namespace raymill {

struct Arrangement {
    // For each body, the rigid transform that takes it to its place. It is empty for a body that is
    // left out.
    std::vector<std::optional<Affine>> moves;
    std::vector<std::string> warnings;
    std::vector<std::uint32_t> ids;  // of the bodies' objects

    // This is empty, or has an entry for each body, which is null unless the body is simulated
    // through a clip and moves.
    std::vector<std::shared_ptr<const Trajectory>> trajectories;
};

// The bodies' scene must have passed check_place_rules. `check_stop` is called often, and may
// throw. Throws an InputError if a collider cannot be used.
Arrangement place_bodies(std::span<const Body> bodies, ShapeCache& cache,
                         const std::function<void()>& check_stop);

}  // namespace raymill
