// How an object finds its place among the others. docs/placement.md explains each field.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/affine.h"

namespace raymill {

enum class PlaceMode { rest, drop, floating };

struct PlaceRule {
    PlaceMode mode = PlaceMode::rest;
    std::string on;             // the name of the support; empty if there is none
    std::optional<Box> region;  // for the object's centre; only a floating object uses its z

    // The axes, and "draw", that its random numbers depend on. By default they are all of those.
    std::optional<std::vector<std::string>> per;
};

struct PhysicsMaterial {
    double friction = 0.5;
    double restitution = 0;
    double density = 1000;
};

// How an object that is simulated through a clip starts. Both vectors are in the world's axes.
struct Throw {
    Double3 velocity;
    Double3 degrees_a_second;
};

}  // namespace raymill
