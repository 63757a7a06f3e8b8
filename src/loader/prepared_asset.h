#pragma once

#include <memory>

#include "assets/asset.h"
#include "assets/skeleton.h"
#include "loader/prepare_options.h"
#include "loader/prepared_mesh.h"

namespace raymill {

struct PreparedAsset : AssetContents {
    struct Part {
        std::shared_ptr<const PreparedMesh> mesh;
        Affine mesh_to_file;
        std::uint32_t first_slot = 0;  // The mesh's material slots count from this one.
        std::shared_ptr<const MovedVertices> moved;  // null unless a caller has moved them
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

    // With PrepareOptions::parts, a face's slot is an index into this list instead.
    struct PartSlot {
        std::uint32_t part;      // an index into `part_names`
        std::uint32_t material;  // the slot that the face would have had
    };
    std::vector<PartSlot> part_slots;

    bool has_box_uvs = false;

    // The names and the lengths are known only if the file's animations were read.
    struct ListedAnimation {
        std::string name;
        double seconds = 0;
    };
    std::vector<ListedAnimation> animations;

    // With PrepareOptions::animation, and if the file has that one, every mesh has a rig that
    // follows this. The bounds are then those of the whole animation.
    std::optional<Skeleton> skeleton;

    // What the geometry says about each material.
    struct MaterialUse {
        bool has_single_faces = false;  // some face of it is not doubled
        bool is_outline = false;        // see outline_shells.h
    };
    std::vector<MaterialUse> material_uses;
};

// The cause in the error for a file whose faces are all degenerate.
constexpr const char* kNoTriangles = "has no triangles to render";

// Bakes the asset's pose, mends its normals and doubled faces, and then builds the BVHs and the
// tangents that the asset's own normal maps need. Throws an InputError if no triangle is left to
// render. With `deforms`, the meshes can take MovedVertices.
PreparedAsset prepare_asset(Asset asset, const PrepareOptions& options, bool deforms = false);

}  // namespace raymill
