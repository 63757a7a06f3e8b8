// Sums gradients in 64-bit fixed point. Integer sums do not depend on their order, so a gradient
// repeats bit for bit however its threads are scheduled. After each wave the sums are added to the
// caller's floats, and cleared.
//
// A constant has a sum for each range of 16 exponents, and so needs no scale. An array cannot
// afford that. It has one sum for each number, whose step is a fixed share of the largest term that
// the wave can be expected to add.
#pragma once

#include "kernels/material/texture.h"

namespace raymill {

using FixedSum = long long;

constexpr uint32_t kExponentBins = 16;
constexpr uint32_t kFirstBin =
    2;  // It also takes smaller terms, whose scale would not fit a float.

// Atomics on one address run one at a time, so threads spread over copies of a constant's sums.
constexpr uint32_t kConstantCopies = 16;
constexpr uint32_t kSumsOfConstant = kConstantCopies * kExponentBins * 4;

struct alignas(16) ParameterSums {
    FixedSum* sums;  // null if the gradient is not wanted

    // An array's terms are expected to stay below the greater of `bound`, and `bound_per_light`
    // times the brightest light that the wave's paths meet.
    float bound, bound_per_light;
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
RM_FUNCTION float steps_per_unit(const ParameterSums& array, float brightest) {
    const float bound =
        clamp(maximum(array.bound, array.bound_per_light * brightest), 1e-28f, 1e38f);
    return power_of_two(156 - exponent_bits(bound));
}

// NaN becomes 0.
RM_FUNCTION FixedSum to_fixed(float steps) {
    return fabsf(steps) > 0 ? llrintf(clamp(steps, -0x1p50f, 0x1p50f)) : 0;
}

#ifdef __CUDA_ARCH__

// The lanes of a warp that add to the same sums first add among themselves, 26 bits at a time.
template <uint32_t count>
__device__ inline void add_steps(FixedSum* sums, Vec3 steps) {
#if __CUDA_ARCH__ >= 800
    const uint32_t peers = __match_any_sync(__activemask(), reinterpret_cast<uint64_t>(sums));
#else
    const uint32_t peers = 1u << threadIdx.x % 32;
#endif
    FixedSum terms[count];
#pragma unroll
    for (uint32_t i = 0; i < count; ++i) terms[i] = to_fixed(component(steps, i));
#if __CUDA_ARCH__ >= 800
    if (__popc(peers) > 1) {
#pragma unroll
        for (FixedSum& term : terms) {
            const FixedSum high = __reduce_add_sync(peers, static_cast<int>(term >> 26));
            term = high * (1 << 26) + __reduce_add_sync(peers, static_cast<int>(term & 0x3ffffff));
        }
    }
#endif
    if (__ffs(peers) - 1 != threadIdx.x % 32) return;
#pragma unroll
    for (uint32_t i = 0; i < count; ++i) {
        if (terms[i] != 0) atomicAdd(reinterpret_cast<unsigned long long*>(sums + i), terms[i]);
    }
}

#else

template <uint32_t count>
inline void add_steps(FixedSum* sums, Vec3 steps) {
    for (uint32_t i = 0; i < count; ++i) {
        if (const FixedSum term = to_fixed(component(steps, i)))
            __atomic_fetch_add(sums + i, term, __ATOMIC_RELAXED);
    }
}

#endif

// What one thread adds gradients through. A number's gradient is the x of a Vec3.
struct GradientSums {
    const ParameterSums* parameters;
    float brightest;
    uint32_t copy;  // below kConstantCopies

    RM_FUNCTION bool wants(uint32_t parameter) const {
        return parameter != 0 && parameters[parameter].sums != nullptr;
    }

    // The parameter must be wanted, here and below.
    RM_FUNCTION void add_to_constant(uint32_t parameter, Vec3 gradient) const {
        const float size = largest(absolute(gradient));
        if (!(size > 0 && size < kFarthest)) return;
        const auto own_bin = static_cast<uint32_t>(exponent_bits(size)) / 16;
        const uint32_t bin = own_bin > kFirstBin ? own_bin : kFirstBin;
        add_steps<3>(parameters[parameter].sums + (copy * kExponentBins + bin) * 4,
                     gradient * steps_per_unit_in_bin(bin));
    }

    template <uint32_t channels>
    RM_FUNCTION void add_to_row(uint32_t parameter, uint32_t row, Vec3 gradient) const {
        const ParameterSums array = load_constant(parameters + parameter);
        add_steps<channels>(array.sums + static_cast<uint64_t>(row) * channels,
                            gradient * steps_per_unit(array, brightest));
    }

    template <uint32_t channels>
    RM_FUNCTION void add_to_texels(uint32_t parameter, uint32_t width, const Footprint& at,
                                   Vec3 gradient) const {
        if (!(largest(absolute(gradient)) > 0)) return;
        RM_KEEP_LOOP
        for (uint32_t corner = 0; corner < 4; ++corner) {
            const bool is_right = corner % 2 != 0;
            const bool is_bottom = corner >= 2;
            const float weight = (is_right ? at.fraction.x : 1 - at.fraction.x) *
                                 (is_bottom ? at.fraction.y : 1 - at.fraction.y);
            add_to_row<channels>(
                parameter,
                (is_bottom ? at.bottom : at.top) * width + (is_right ? at.right : at.left),
                gradient * weight);
        }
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
            for (uint32_t copy = 0; copy < kConstantCopies; ++copy)
                steps += output.sums[(copy * kExponentBins + bin) * 4 + channel];
            total += weight * static_cast<double>(steps) /
                     static_cast<double>(steps_per_unit_in_bin(bin));
        }
    }
    *output.value += static_cast<float>(total);
}

// An array of the caller's. If it is grey, each of its floats gets the sums of three channels.
struct ArrayOutput {
    ParameterSums parameter;
    float* values;
    uint32_t count;  // of floats
    uint32_t sums_per_value;
};

RM_FUNCTION void flush_array(const ArrayOutput& output, float brightest, uint32_t index) {
    FixedSum* sums = output.parameter.sums + static_cast<uint64_t>(index) * output.sums_per_value;
    FixedSum steps = 0;
    for (uint32_t i = 0; i < output.sums_per_value; ++i) {
        if (sums[i] == 0) continue;
        steps += sums[i];
        sums[i] = 0;
    }
    if (steps != 0)
        output.values[index] +=
            static_cast<float>(steps) / steps_per_unit(output.parameter, brightest);
}

}  // namespace raymill
