#pragma once

#include <memory>

#include "scene/prepared_mesh.h"

namespace raymill {

struct PreparedAsset {
    struct Part {
        std::shared_ptr<const PreparedMesh> mesh;
        Affine mesh_to_file;
    };
    std::vector<Part> parts;
    Box bounds;  // of its vertices, in the file's own coordinates
    std::vector<std::string> warnings;
    std::uint64_t hash = 0;
};

// Builds the BVHs. With `smooth`, meshes that have no normals are given some. Throws an InputError
// if no triangle is left to render.
PreparedAsset prepare_asset(Asset asset, bool smooth);

}  // namespace raymill
