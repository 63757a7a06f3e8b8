#pragma once

#include "kernels/lights/light_tree.h"

namespace raymill {

constexpr uint32_t kOpenAir = 0xffffffffu;

// What a path must remember for feature::of_interiors.
struct alignas(16) PathHistory {
    // These describe the last scattering, for MIS. Passing straight through a pane is none.
    uint32_t receiver_normal;
    float distance;  // from there to the ray's origin

    uint32_t outer_media[2];  // the solids around Path::medium, from the inside out
};

struct Path {
    Ray ray;  // The direction has unit length.
    // The solid-angle pdf of the ray's direction, or 0 if light sampling cannot produce it.
    float pdf;
    Vec3 throughput;
    // The material of the solid glass that the ray is in, or kOpenAir.
    uint32_t medium;
    PathHistory history;

    RM_FUNCTION Receiver receiver() const {
        return {multiply_add(ray.direction, -history.distance, ray.origin),
                unpack_normal(history.receiver_normal)};
    }
};

RM_FUNCTION PathHistory empty_history() { return {0, 0, {kOpenAir, kOpenAir}}; }

}  // namespace raymill
