#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "base/affine.h"

namespace raymill {

// Readers refuse a file that claims more than these limits, before they allocate for it. The limits
// apply to stored geometry, so further instances of a mesh do not count.
constexpr std::uint64_t kMaxTriangles = 200'000'000;
constexpr std::uint64_t kMaxVertices = 200'000'000;

// Throws an InputError if `count` is above `limit`.
void check_count(std::uint64_t count, std::uint64_t limit, const char* things);

using Face = std::array<std::uint32_t, 3>;  // counter-clockwise from the front
using Float4 = std::array<float, 4>;

// Each array after the positions is empty, or has an entry for each of them.
struct Mesh {
    std::vector<Double3> positions;
    std::vector<Double3> normals;        // a zero normal means flat shading
    std::vector<Float4> tangents;        // w is the sign of the bitangent, as in glTF
    std::vector<Float4> uvs;             // two sets, with (0, 0) at an image's top left
    std::vector<Float4> colors;          // linear, with alpha
    std::vector<std::uint32_t> sources;  // Copies of a vertex keep its number here.

    std::vector<Face> faces;
    std::vector<std::uint32_t> materials;  // one for each face, or empty if all use material 0

    // This is empty, or has an entry for each face. Computed normals are shared only within a
    // group, and the faces of group 0 stay flat.
    std::vector<std::uint32_t> smoothing_groups;

    // This is empty, or gives each face's entry in Asset::part_names.
    std::vector<std::uint32_t> parts;

    std::uint32_t part_of(std::size_t face) const { return parts.empty() ? 0 : parts[face]; }

    std::uint32_t material_of(std::size_t face) const {
        return materials.empty() ? 0 : materials[face];
    }

    // Returns a normal of the face's front, whose length is twice the face's area.
    Double3 area_normal(const Face& face) const {
        return cross(positions[face[1]] - positions[face[0]],
                     positions[face[2]] - positions[face[0]]);
    }

    // Returns true if any vertex colour is less than opaque.
    bool has_vertex_alpha() const;

    // Appends a copy of a vertex, and returns the copy's index.
    std::uint32_t duplicate_vertex(std::uint32_t vertex);

    // Removes the faces whose flag is set. The vertices stay.
    void remove_faces(const std::vector<bool>& flags);

    // Removes the faces whose flag is set, and returns them as a mesh with the vertices they use.
    Mesh split_off(const std::vector<bool>& flags);

    // Moves one vertex, with its normal and tangent.
    void transform_vertex(std::size_t vertex, const Affine& transform);

    // Appends a transformed copy of another mesh. If the transform mirrors, the winding is
    // reversed, so that the outside stays the front. Smoothing groups are not copied.
    void append(const Mesh& other, const Affine& transform);
};

inline Float4 to_float4(Double3 v, double w) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z),
            static_cast<float>(w)};
}

// Converts a vertex colour of an OBJ or PLY file, which is sRGB from 0 to 1, to linear RGBA.
Float4 linear_color(Double3 srgb);

// Converts texture coordinates of an OBJ or PLY file, whose v runs upwards, to both UV sets.
inline Float4 flipped_uv(double u, double v) { return to_float4({u, 1 - v, u}, 1 - v); }

}  // namespace raymill
