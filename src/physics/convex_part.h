#pragma once

#include <span>
#include <vector>

#include "base/affine.h"

namespace raymill {

// The convex hull of some points. It may be flat.
struct ConvexPart {
    // The first `coarse_count` of these span the hull to within kCoarseHullError of its size.
    std::vector<Double3> vertices;
    std::size_t coarse_count = 0;

    // A flat hull has the volume of a thin plate, and the moments of its vertices.
    double volume = 0;
    Double3 centroid;
    std::array<Double3, 3> covariance{};  // of its points about the centroid
};

constexpr double kCoarseHullError = 0.002;

// There must be at least one point.
ConvexPart convex_hull_of(std::span<const Double3> points);

// Returns the point that lies farthest along the direction.
Double3 farthest_along(std::span<const Double3> points, Double3 direction);

}  // namespace raymill
