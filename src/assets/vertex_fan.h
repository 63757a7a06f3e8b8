#pragma once

#include <span>

#include "assets/mesh.h"

namespace raymill {

// One of the faces around a vertex.
struct FanFace {
    // These name the far ends of the two edges at the vertex, in the order of the face's winding.
    // Vertices at one position must have one name.
    std::array<std::uint32_t, 2> ends{};
    Double3 normal;  // of unit length
    double angle = 0;
};

// Returns a smooth normal at the vertex for each face, where the faces are doubled or wound
// inconsistently, so that their plain mean would cancel. A face is averaged with those that are
// reached by walking around the vertex from edge to edge, without folding back.
std::vector<Double3> normals_around_vertex(std::span<const FanFace> faces);

// Returns true if two faces run along one edge in the same direction.
bool has_inconsistent_winding(std::span<const FanFace> faces);

}  // namespace raymill
