// What every loader returns: plain arrays in the file's own axes and units.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "assets/mesh.h"
#include "image/image.h"
#include "model/light.h"
#include "model/material.h"

namespace raymill {

constexpr std::uint64_t kMaxPlacements = 4'000'000;

struct Placement {
    std::uint32_t mesh = 0;
    Affine mesh_to_file;
};

using SharedImage = std::shared_ptr<const ByteImage>;

// All of an asset but its geometry.
struct AssetContents {
    std::vector<MaterialSpec> materials;  // at least one
    std::vector<SharedImage> images;
    std::vector<LightSpec> lights;
    std::vector<std::string> warnings;
    std::uint64_t hash = 0;  // of the file and those that were read for it

    // Adds a warning, unless it is there already or there are too many.
    void warn(const std::string& message);
};

struct Asset : AssetContents {
    std::vector<Mesh> meshes;
    std::vector<Placement> placements;

    // With the material of a surface that names none.
    static Asset of(Mesh mesh);

    // As filed, with every instance counted.
    std::uint64_t triangle_count() const;
};

// Light grey, or white under vertex colours.
MaterialSpec plain_material(bool vertex_colors);

struct LoadOptions {
    bool strict = false;         // a texture or material library that cannot be read is an error
    std::filesystem::path root;  // references may reach into this tree as well as the file's own
    bool materials = true;       // without them, the asset has just a plain one

    bool operator==(const LoadOptions&) const = default;
};

// Chooses the loader by the file's extension. Throws an InputError with the cause.
Asset load_asset(const std::filesystem::path& path, const LoadOptions& options = {});

}  // namespace raymill
