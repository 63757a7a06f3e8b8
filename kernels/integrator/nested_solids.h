// Solids within solids, after Schmidt and Budge (2002). There are no priorities: where two solids
// overlap, the one that the path entered last fills the space. A path remembers three solids.
#pragma once

#include "kernels/integrator/path_state.h"
#include "kernels/integrator/shading_point.h"

namespace raymill {

// Returns the path's solid as which a back face of this material counts, from 0 for the innermost.
// A shell may have several materials, so an unknown one closes the innermost solid.
RM_FUNCTION uint32_t depth_of_solid(const Path& path, uint32_t material) {
    if (path.medium == material) return 0;
    if (path.history.outer_media[0] == material) return 1;
    return path.history.outer_media[1] == material ? 2 : 0;
}

// Relates the index of a solid's surface to that of the solid on its other side.
RM_FUNCTION void relate_indices(const Materials& materials, const Path& path, uint32_t material,
                                bool front, ShadingPoint& point) {
    if (point.material.thin || !(point.material.transmission > 0)) return;
    point.is_absent = !front && depth_of_solid(path, material) > 0;
    const uint32_t around = front ? path.medium : path.history.outer_media[0];
    if (around == kOpenAir) return;
    const float ratio =
        maximum(point.material.ior, 1.0f) / maximum(materials.bases[around].ior, 1.0f);
    point.is_inverted = ratio < 1;
    point.material.ior = point.is_inverted ? 1 / ratio : ratio;
}

// Takes the path through the surface of a solid.
RM_FUNCTION void cross_solid(Path& path, uint32_t material, bool front) {
    uint32_t* outer = path.history.outer_media;
    if (front) {
        outer[1] = outer[0];
        outer[0] = path.medium;
        path.medium = material;
        return;
    }
    const uint32_t depth = depth_of_solid(path, material);
    if (depth == 0) path.medium = outer[0];
    if (depth <= 1) outer[0] = outer[1];
    outer[1] = kOpenAir;
}

}  // namespace raymill
