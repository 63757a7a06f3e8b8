// Every mesh reader returns an Asset: plain arrays in the file's own axes and units.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "assets/mesh.h"
#include "assets/rig.h"
#include "base/error.h"
#include "image/image.h"
#include "model/light.h"
#include "model/material.h"

namespace raymill {

constexpr std::uint64_t kMaxPlacements = 4'000'000;

// One appearance of a mesh in an asset.
struct Placement {
    std::uint32_t mesh = 0;

    // The transform leads from the mesh's coordinates to the node's, or to the file's if there is
    // no node. A skinned mesh has no node, because its joints place it.
    Affine transform;
    std::optional<std::uint32_t> node;

    // This is an entry in Asset::part_names, unless the mesh gives one for each face.
    std::uint32_t part = 0;
};

using SharedImage = std::shared_ptr<const ByteImage>;

// The warning for a file that may have lost its end, or may be whole.
constexpr const char* kMayBeIncomplete =
    "ends in zero bytes; if its download was interrupted, download it again";

// What an object's material overrides must do for a warning about its asset to hold no longer.
enum class Remedy : std::uint32_t {
    set_base_color,
    set_opacity,
    make_double_sided,
    make_single_sided,
    reveal_any_face,
    reveal_clear_materials,  // see Invisibility
    reveal_clear_vertices,
};

struct WarningRemedy {
    std::uint32_t warning = 0;  // an index into the asset's warnings
    Remedy remedy{};
};

// The parts of an asset other than its geometry. A PreparedAsset has them too.
struct AssetContents {
    std::vector<MaterialSpec> materials;  // never empty
    std::vector<SharedImage> images;
    std::vector<LightSpec> lights;
    std::vector<std::string> part_names;  // Two may be equal. See also number_parts.
    std::vector<std::string> warnings;
    std::vector<WarningRemedy> remedies;
    std::uint64_t hash = 0;  // covers the main file and every other file read for it

    // These are the conventions of the file's format. The defaults are those of built-in shapes.
    bool y_up = false;           // false if +Z is up
    double metres_per_unit = 0;  // 0 if the unit is unknown

    // This is true if the format puts v = 0 at the bottom of an image. A Mesh always has v = 0 at
    // the top, so the reader has then stored 1 - v.
    bool v_runs_up = true;

    // Adds a warning, unless the asset already has that warning or has too many.
    void warn(const std::string& message, std::optional<Remedy> remedy = std::nullopt);
};

// An asset before posing: no node transform, morph target or skin has been applied to its vertices.
// bake_pose() applies them.
struct Asset : AssetContents {
    std::vector<Mesh> meshes;
    std::vector<Placement> placements;

    // These lists are empty for a format that has no hierarchy.
    std::vector<AssetNode> nodes;            // in the order of the file
    std::vector<std::uint32_t> light_nodes;  // each light's pose is relative to its node here
    std::vector<Skin> skins;                 // only the skins that a placed mesh uses
    std::vector<MeshDeformer> deformers;     // at most one for each mesh
    std::vector<AssetAnimation> animations;  // in the order of the file; see LoadOptions
    std::size_t unread_animations = 0;  // the number that the file has, if they were not asked for

    // Makes an asset that places one mesh once, with the plain material.
    static Asset of(Mesh mesh);

    // Counts the triangles of every placement, including any that preparing would drop.
    std::uint64_t triangle_count() const;
};

// Returns the material for a surface that names none: light grey, or white under vertex colours.
MaterialSpec plain_material(bool vertex_colors);

struct LoadOptions {
    bool strict = false;         // a texture or material library that cannot be read is an error
    std::filesystem::path root;  // references may reach into this tree as well as the file's own
    bool materials = true;       // if false, the asset gets only the plain material

    // If true, the animations are read, along with the morph targets that only they use. A still
    // image leaves this off, because they take time to read, and may lie in further files, which
    // would then enter the asset's hash.
    bool animations = false;

    // If a whole folder of meshes is being rendered, references may reach into that tree too.
    std::filesystem::path job_folder;

    bool operator==(const LoadOptions&) const = default;
};

// An asset failed to load, and its materials or textures may be the cause. Its geometry alone might
// still load.
struct MaterialError : InputError {
    using InputError::InputError;
};

// Chooses the reader by the file's extension. Throws an InputError with the cause.
Asset load_asset(const std::filesystem::path& path, const LoadOptions& options = {});

}  // namespace raymill
