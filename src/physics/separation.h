// The distance between two convex sets, by the method of Gilbert, Johnson and Keerthi (1988).
// Bullet has it too, but only in floats, and with tolerances that depend on the unit of length.
#pragma once

#include <span>

#include "base/affine.h"

namespace raymill {

// The convex hull of some points, after a transform.
struct ConvexSet {
    std::span<const Double3> points;
    Affine to_world;

    Double3 farthest(Double3 direction) const;
    Box box() const;
};

// A slab that lies between two sets.
struct Separation {
    Double3 normal;       // towards the first set
    double distance = 0;  // 0 if they overlap
};

// The distance is never too large, and is too small by `tolerance` at most.
Separation separation_of(const ConvexSet& first, const ConvexSet& second, double tolerance);

// Returns how far `moving` can go towards -Z until it is about `gap` from `still`. The result is
// infinite if that is beyond `limit`, or if they never meet.
double descent_to(ConvexSet moving, const ConvexSet& still, double gap, double limit);

}  // namespace raymill
