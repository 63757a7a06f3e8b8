#pragma once

#include <memory>

#include "assets/asset.h"
#include "loader/prepared_mesh.h"

namespace raymill {

struct PreparedAsset : AssetContents {
    struct Part {
        std::shared_ptr<const PreparedMesh> mesh;
        Affine mesh_to_file;
    };
    std::vector<Part> parts;
    Box bounds;  // of its vertices, in the file's own coordinates
};

struct PrepareOptions {
    bool smooth = false;   // meshes that have no normals get some
    int tangent_set = -1;  // meshes that have no tangents get some from this UV set, if it is one

    bool operator==(const PrepareOptions&) const = default;
};

// The UV set of a material's normal map, or -1.
int tangent_set_of(const MaterialSpec& material);

// Builds the BVHs, and the tangents that the asset's own normal maps need. Throws an InputError if
// no triangle is left to render.
PreparedAsset prepare_asset(Asset asset, const PrepareOptions& options);

}  // namespace raymill
