#pragma once

#include "physics/pile.h"

namespace raymill {

// Moves a body's solid to where its fall starts: over its region, and a little above its supports
// and the `fallen` solids. Returns true if it is above one of those solids.
bool move_to_release(const DroppedBody& body, std::span<const Solid* const> fallen,
                     std::span<Obstacle* const> obstacles);

}  // namespace raymill
