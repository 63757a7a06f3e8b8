// Ties an asset's vertices to the joints and morph targets of one animation.
//
// The asset itself is baked in a reference pose, and then prepared like any other. Each of its
// vertices names its entry here in Mesh::sources, so it is found again after any copying or
// joining.
#pragma once

#include "assets/asset.h"
#include "assets/skeleton.h"
#include "kernels/geometry/skinning.h"

namespace raymill {

struct Binding {
    // A vertex's influences and offsets end where those of the next begin.
    struct Vertex {
        Double3 position;
        std::uint32_t first_influence = 0, first_offset = 0;

        // Vertices of different groups may move far apart. The group of those that stand still is
        // 0.
        std::uint32_t group = 0;
    };

    Skeleton skeleton;
    Skeleton::Pose reference;      // Its morph weights do not count, and are taken as 0.
    std::vector<Vertex> vertices;  // and one more, for the end of the last
    std::vector<Influence> influences;
    std::vector<MorphOffset> offsets;
};

// Bakes the asset, and gives each of its placements a mesh of its own. Throws an InputError if that
// makes too many triangles.
Binding bind_to_animation(Asset& asset, std::size_t animation);

}  // namespace raymill
