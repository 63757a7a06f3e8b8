// Takes the gradients of the pixels back through the film, to the samples.
#pragma once

#include "kernels/integrator/features.h"

namespace raymill {

// The gradients of the loss with respect to the passes, as floats in the passes' own layout. Any
// may be null.
struct Adjoints {
    const float *color, *albedo, *roughness, *metallic, *normal_filtered;
    const float *depth, *position, *normal;  // Only the geometry has gradients from these.

    RM_FUNCTION bool has_features() const {
        return albedo != nullptr || roughness != nullptr || metallic != nullptr ||
               normal_filtered != nullptr;
    }

    RM_FUNCTION bool has_labels() const {
        return depth != nullptr || position != nullptr || normal != nullptr;
    }
};

// The greatest magnitudes among the adjoints of `color`, of the other filtered passes, and of the
// labels.
struct AdjointBounds {
    float color, feature, label;

    RM_FUNCTION AdjointBounds of_one_sample(uint32_t samples) const {
        return {color / static_cast<float>(samples), feature / static_cast<float>(samples), label};
    }
};

RM_FUNCTION Vec3 three_at(const float* values, uint64_t index) {
    return values == nullptr ? Vec3{} : Vec3{values[index], values[index + 1], values[index + 2]};
}

RM_FUNCTION Features feature_adjoints(const Adjoints& adjoints, const ViewPixel& at) {
    const uint64_t pixel = at.in_buffers;
    const auto one_at = [&](const float* values) { return values == nullptr ? 0 : values[pixel]; };
    const float share = 1 / static_cast<float>(at.params.samples);
    return {
        Vec4{three_at(adjoints.albedo, 3 * pixel), one_at(adjoints.metallic)} * share,
        Vec4{three_at(adjoints.normal_filtered, 3 * pixel), one_at(adjoints.roughness)} * share};
}

// Returns the gradient of the loss with respect to a path's radiance, through add_sample's limit.
RM_FUNCTION Vec3 radiance_adjoint(const Adjoints& adjoints, const ViewPixel& at, Vec3 radiance) {
    const Vec3 adjoint =
        three_at(adjoints.color, 4 * at.in_buffers) / static_cast<float>(at.params.samples);
    const float peak = largest(radiance);
    if (!(peak > at.params.clamp)) return adjoint;
    const uint32_t axis = peak == radiance.x ? 0 : (peak == radiance.y ? 1 : 2);
    return (adjoint - unit_vector(axis) * (dot(adjoint, radiance) / peak)) *
           (at.params.clamp / peak);
}

}  // namespace raymill
