// Simulates a scene's dynamic objects through a clip, under its true gravity and in its true time.
#pragma once

#include "physics/placement.h"

namespace raymill {

// The bodies start where the arrangement has put them, and it gets their trajectories. Objects that
// keyframes move push the dynamic ones with their convex parts, and all others are obstacles.
// `check_stop` is called often, and may throw. Throws an InputError if the clip is too long.
void simulate_clip(std::span<const Body> bodies, double gravity, double seconds, ShapeCache& cache,
                   const std::function<void()>& check_stop, Arrangement& arrangement);

}  // namespace raymill
