#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/affine.h"

namespace raymill {

// Loaders refuse a file that claims more, before they allocate for it.
constexpr std::uint64_t kMaxTriangles = 200'000'000;  // stored; instances do not count again
constexpr std::uint64_t kMaxVertices = 200'000'000;

// Throws an InputError if `count` is above `limit`.
void check_count(std::uint64_t count, std::uint64_t limit, const char* things);

using Face = std::array<std::uint32_t, 3>;  // counter-clockwise from the front
using Float4 = std::array<float, 4>;

// Each array after the positions is empty, or has an entry for each of them.
struct Mesh {
    std::vector<Double3> positions;
    std::vector<Double3> normals;  // zero means flat
    std::vector<Float4> tangents;  // and the sign of the bitangent, as in glTF
    std::vector<Float4> uvs;       // two sets, with (0, 0) at an image's top left
    std::vector<Float4> colors;    // linear, with alpha

    std::vector<Face> faces;
    std::vector<std::uint32_t> materials;  // for each face; empty if all have the first

    // Returns true if any vertex colour is less than opaque.
    bool has_vertex_alpha() const;

    // Appends a copy of a vertex, and returns the copy's index.
    std::uint32_t duplicate_vertex(std::uint32_t vertex);

    // Moves one vertex, with its normal and tangent.
    void transform_vertex(std::size_t vertex, const Affine& transform);

    // A mirroring reverses the winding, so that the outside stays the front.
    void append(const Mesh& other, const Affine& transform);
};

inline Float4 to_float4(Double3 v, double w) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z),
            static_cast<float>(w)};
}

// From the sRGB values, 0 to 1, in which OBJ and PLY files give vertex colours.
Float4 linear_color(Double3 srgb);

// From OBJ's and PLY's texture coordinates, whose v runs upwards.
inline Float4 flipped_uv(double u, double v) { return to_float4({u, 1 - v, u}, 1 - v); }

}  // namespace raymill
