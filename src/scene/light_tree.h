#pragma once

#include "scene/emitters.h"

namespace raymill {

// Builds the tree over local lights, and appends the lights and the CDFs of its leaves to the
// table's. `probability` is that of choosing the tree.
void add_light_tree(std::span<const WeighedLight> lights, double probability, LightTable& table,
                    const GeometryTable& geometry);

}  // namespace raymill
