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
    std::uint64_t filed_triangles = 0;  // before any was left out, with every instance counted
    Box bounds;                         // encloses the vertices, in the file's own coordinates
    Box visible_bounds;                 // leaves out the invisible meshes

    std::vector<InvisibleSurface> invisible_surfaces;
    std::array<Box, kInvisibilities.size()> invisible_bounds;  // of the meshes with each cause

    // A face's material slot is the index of its material. For a face that is stored once for each
    // side, the number of materials is added, so that the scene can make it one-sided.
    bool has_doubled_faces = false;

    // What the geometry says about each material.
    struct MaterialUse {
        bool has_single_faces = false;  // some face of it is not doubled
        bool is_outline = false;        // see outline_shells.h
    };
    std::vector<MaterialUse> material_uses;
};

struct PrepareOptions {
    bool smooth = false;   // if true, meshes without normals get smooth normals
    int tangent_set = -1;  // unless -1, meshes without tangents get them from this UV set

    bool operator==(const PrepareOptions&) const = default;
};

// Returns the UV set of a material's normal map, or -1 if the material has no normal map.
int tangent_set_of(const MaterialSpec& material);

// The cause in the error for a file whose faces are all degenerate.
constexpr const char* kNoTriangles = "has no triangles to render";

// Bakes the asset's pose, mends its normals and doubled faces, and then builds the BVHs and the
// tangents that the asset's own normal maps need. Throws an InputError if no triangle is left to
// render.
PreparedAsset prepare_asset(Asset asset, const PrepareOptions& options);

}  // namespace raymill
