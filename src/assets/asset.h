// What every loader returns: plain arrays in the file's own axes and units.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/affine.h"

namespace raymill {

// Loaders refuse a file that claims more, before they allocate for it.
constexpr std::uint64_t kMaxTriangles = 200'000'000;  // stored; instances do not count again
constexpr std::uint64_t kMaxVertices = 200'000'000;
constexpr std::uint64_t kMaxPlacements = 4'000'000;

using Face = std::array<std::uint32_t, 3>;  // counter-clockwise from the front

struct Mesh {
    std::vector<Double3> positions;
    std::vector<Double3> normals;  // empty, or one for each position; zero means flat
    std::vector<Face> faces;
};

struct Placement {
    std::uint32_t mesh = 0;
    Affine mesh_to_file;
};

struct Asset {
    std::vector<Mesh> meshes;
    std::vector<Placement> placements;
    std::vector<std::string> warnings;
    std::uint64_t hash = 0;  // of the file and those that it refers to

    static Asset of(Mesh mesh);
};

// Throws an InputError if `count` is above `limit`.
void check_count(std::uint64_t count, std::uint64_t limit, const char* things);

// Chooses the loader by the file's extension. Throws an InputError with the cause.
Asset load_asset(const std::filesystem::path& path);

}  // namespace raymill
