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
    Box bounds;  // encloses the vertices, in the file's own coordinates
};

struct PrepareOptions {
    bool smooth = false;   // if true, meshes without normals get smooth normals
    int tangent_set = -1;  // unless -1, meshes without tangents get them from this UV set

    bool operator==(const PrepareOptions&) const = default;
};

// Returns the UV set of a material's normal map, or -1 if the material has no normal map.
int tangent_set_of(const MaterialSpec& material);

// Bakes the asset's pose, then builds the BVHs and the tangents that the asset's own normal maps
// need. Throws an InputError if no triangle is left to render.
PreparedAsset prepare_asset(Asset asset, const PrepareOptions& options);

}  // namespace raymill
