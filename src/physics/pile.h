// Drops bodies until they lie still.
//
// Only the end matters, so the fall is cut short: the bodies are released a layer at a time, each
// just above whatever is below it. The end does not depend on the strength of gravity either, which
// sets only how long it takes.
#pragma once

#include <functional>

#include "physics/solid.h"

namespace raymill {

struct DroppedBody {
    Solid* solid;
    std::vector<const Obstacle*>
        supports;         // It starts above these, of which there is at least one.
    std::string failure;  // why it is left out, if it is
};

// Moves each solid to where it comes to rest. Dense obstacles are simplified. `check_stop` is
// called often, and may throw.
void drop_pile(std::span<DroppedBody> bodies, std::span<Obstacle* const> obstacles,
               ShapeCache& cache, const std::function<void()>& check_stop);

}  // namespace raymill
