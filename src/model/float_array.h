// Arrays that a caller gives in place of files.
#pragma once

#include <memory>
#include <vector>

#include "kernels/math/vector.h"

namespace raymill {

// A texture, a map or vertex colours in the memory of one Renderer, which it must not outlive. The
// host can read the rows only if that is the CPU's.
struct FloatArray {
    std::uint32_t width = 0, height = 0;  // Vertex colours have a width of 1.
    const Vec4* rows = nullptr;
    std::shared_ptr<const void> memory;  // owns the rows

    // These are of the caller's values.
    float least = 0, most = 0, mean = 0;

    std::size_t size() const { return std::size_t{width} * height; }
};

using SharedArray = std::shared_ptr<const FloatArray>;

// Geometry that takes the place of that part of an object's mesh. Each list may be empty.
struct MeshArrays {
    std::vector<float> vertices, uvs;
    std::vector<std::int32_t> faces;
    std::size_t color_count = 0;  // the rows of the object's vertex colours, if it is given any
    std::uint64_t hash = 0;
    std::uint64_t topology_hash = 0;  // of all but the vertices' values
};

}  // namespace raymill
