// Sums gradients in 64-bit fixed point. Integer sums do not depend on their order, so a gradient
// repeats bit for bit however its threads are scheduled. After each wave the sums are added to the
// caller's floats, and cleared.
//
// A constant has a sum for each range of 16 exponents, and so needs no scale. An array cannot
// afford that. It has one sum for each number, whose step is a fixed share of the largest term that
// the wave can be expected to add.
#pragma once

#include "kernels/gradient/scatter.h"

namespace raymill {

constexpr uint32_t kExponentBins = 16;

// This bin also takes smaller terms, whose scale would not fit a float.
constexpr uint32_t kFirstBin = 2;

// Atomics on one address run one at a time, so threads spread over copies of a constant's sums.
constexpr uint32_t kSumCopies = 16;
constexpr uint32_t kSumsOfConstant = kSumCopies * kExponentBins * sums_per_row(3);

struct alignas(16) ParameterSums {
    FixedSum* sums;  // null if the gradient is not wanted

    // These say whether an array emits light, and what multiplies it if so.
    bool emits;
    float emission_factor;
};

// What the terms of a wave's arrays are expected to stay below.
struct TermBounds {
    float emitter;  // before its factor
    float surface;
};

RM_FUNCTION int exponent_bits(float positive) {
    return static_cast<int>(reinterpret_bits<uint32_t>(positive) >> 23);
}

RM_FUNCTION float power_of_two(int exponent) {
    return reinterpret_bits<float>(static_cast<uint32_t>(exponent + 127) << 23);
}

// A term keeps from 18 to 34 bits, which leaves room for every vertex of a wave.
RM_FUNCTION float steps_per_unit_in_bin(uint32_t bin) {
    return power_of_two(145 - 16 * static_cast<int>(bin));
}

// The bound is about 2^30 steps. A sum overflows only if all the paths of a wave add a thousand
// times the bound to it.
RM_FUNCTION float steps_per_unit(const ParameterSums& array, TermBounds bounds) {
    const float bound = array.emits ? bounds.emitter * array.emission_factor : bounds.surface;
    return power_of_two(156 - exponent_bits(clamp(bound, 1e-28f, 1e38f)));
}

// What one thread adds gradients through. A number's gradient is the x of a Vec3.
struct GradientSums {
    const ParameterSums* parameters;
    TermBounds bounds;
    uint32_t copy;  // below kSumCopies

    RM_FUNCTION bool wants(uint32_t parameter) const {
        return parameter != 0 && parameters[parameter].sums != nullptr;
    }

    // The parameter must be wanted, here and below.
    RM_FUNCTION void add_to_constant(uint32_t parameter, Vec3 gradient) const {
        const float size = largest(absolute(gradient));
        if (!(size > 0 && size < kFarthest)) return;
        const auto own_bin = static_cast<uint32_t>(exponent_bits(size)) / 16;
        const uint32_t bin = own_bin > kFirstBin ? own_bin : kFirstBin;
        add_steps<3>(parameters[parameter].sums + (copy * kExponentBins + bin) * sums_per_row(3),
                     gradient * steps_per_unit_in_bin(bin));
    }

    template <uint32_t channels>
    RM_FUNCTION void add_to_row(uint32_t parameter, uint32_t row, Vec3 gradient) const {
        const ParameterSums array = load_constant(parameters + parameter);
        add_steps<channels>(array.sums + static_cast<uint64_t>(row) * sums_per_row(channels),
                            gradient * steps_per_unit(array, bounds));
    }

    template <uint32_t channels>
    RM_FUNCTION void add_to_texels(uint32_t parameter, uint32_t width, const Footprint& at,
                                   Vec3 gradient) const {
        if (!(largest(absolute(gradient)) > 0)) return;
        const ParameterSums array = load_constant(parameters + parameter);
        add_bilinear<channels>(texel_sums<channels>(array.sums, width, at),
                               gradient * steps_per_unit(array, bounds));
    }
};

// One float of the caller's, which gets the dot product of `weights` and a constant's gradient.
struct alignas(16) ConstantOutput {
    Vec3 weights;
    const FixedSum* sums;
    float* value;
};

// Several outputs may read one constant, so the caller clears the sums.
RM_FUNCTION void flush_constant(const ConstantOutput& output) {
    double total = 0;
    for (uint32_t channel = 0; channel < 3; ++channel) {
        const auto weight = static_cast<double>(component(output.weights, channel));
        for (uint32_t bin = kFirstBin; weight != 0 && bin < kExponentBins; ++bin) {
            FixedSum steps = 0;
            for (uint32_t copy = 0; copy < kSumCopies; ++copy)
                steps += output.sums[(copy * kExponentBins + bin) * sums_per_row(3) + channel];
            total += weight * static_cast<double>(steps) /
                     static_cast<double>(steps_per_unit_in_bin(bin));
        }
    }
    *output.value += static_cast<float>(total);
}

// An array of the caller's.
struct ArrayOutput {
    ParameterSums parameter;
    float* values;
    uint32_t rows;
    uint32_t channels;  // of `values`. A grey array of colours gets the sum of their three.
    bool is_color;
};

RM_FUNCTION void flush_row(const ArrayOutput& output, TermBounds bounds, uint32_t row) {
    const uint32_t count = output.is_color ? 3 : 1;
    FixedSum* sums = output.parameter.sums + static_cast<uint64_t>(row) * sums_per_row(count);
    float* values = output.values + static_cast<uint64_t>(row) * output.channels;
    const FixedSum steps[3] = {sums[0], output.is_color ? sums[1] : 0,
                               output.is_color ? sums[2] : 0};
    for (uint32_t i = 0; i < 3; ++i) {
        if (steps[i] == 0) continue;
        sums[i] = 0;
        values[output.channels == 1 ? 0 : i] +=
            static_cast<float>(steps[i]) / steps_per_unit(output.parameter, bounds);
    }
}

}  // namespace raymill
