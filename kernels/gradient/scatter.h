// Adds terms to sums in 64-bit fixed point, from many threads at once. Each term is rounded on its
// own, so the result does not depend on how the lanes of a warp share the work.
#pragma once

#include "kernels/material/texture.h"

namespace raymill {

using FixedSum = long long;

// A colour's sums are padded to 32 bytes, which the GPU's cache updates in one step.
RM_FUNCTION constexpr uint32_t sums_per_row(uint32_t channels) { return channels == 1 ? 1 : 4; }

// NaN becomes 0.
RM_FUNCTION FixedSum to_fixed(float steps) {
    return fabsf(steps) > 0 ? llrintf(clamp(steps, -0x1p50f, 0x1p50f)) : 0;
}

// The sums of the four texels of a Footprint.
struct BilinearSums {
    FixedSum* top_left;
    int right, down;  // the offsets to the others
    Vec2 fraction;

    RM_FUNCTION FixedSum* at(uint32_t corner) const {
        return top_left + (corner % 2 != 0 ? right : 0) + (corner >= 2 ? down : 0);
    }

    RM_FUNCTION float weight(uint32_t corner) const {
        return unfused_product(corner % 2 != 0 ? fraction.x : 1 - fraction.x,
                               corner >= 2 ? fraction.y : 1 - fraction.y);
    }
};

// `sums` are those of an image that is `width` texels wide.
template <uint32_t channels>
RM_FUNCTION BilinearSums texel_sums(FixedSum* sums, uint32_t width, const Footprint& at) {
    const auto offset = [](uint32_t from, uint32_t to) {
        return static_cast<int>(to - from) * static_cast<int>(sums_per_row(channels));
    };
    return {sums + static_cast<uint64_t>(at.top * width + at.left) * sums_per_row(channels),
            offset(at.left, at.right), offset(at.top * width, at.bottom * width), at.fraction};
}

#ifdef __CUDA_ARCH__

__device__ inline uint32_t own_lane() { return threadIdx.x % 32; }

__device__ inline void add_term(FixedSum* sum, FixedSum term) {
    if (term != 0) atomicAdd(reinterpret_cast<unsigned long long*>(sum), term);
}

// Returns the lanes of `active` that have the same key. Turing cannot sum over such a group.
__device__ inline uint32_t peers_with(uint32_t active, uint64_t key) {
#if __CUDA_ARCH__ >= 800
    return __match_any_sync(active, key);
#else
    return 1u << own_lane();
#endif
}

// The peers have the same sums. They first add among themselves, 26 bits at a time.
template <uint32_t channels>
__device__ inline void add_among(uint32_t peers, FixedSum* sums, Vec3 steps) {
#pragma unroll
    for (uint32_t i = 0; i < channels; ++i) {
        FixedSum term = to_fixed(component(steps, i));
#if __CUDA_ARCH__ >= 800
        if (__popc(peers) > 1) {
            const FixedSum high = __reduce_add_sync(peers, static_cast<int>(term >> 26));
            term = high * (1 << 26) + __reduce_add_sync(peers, static_cast<int>(term & 0x3ffffff));
        }
#endif
        if (__ffs(peers) - 1 == own_lane()) add_term(sums + i, term);
    }
}

template <uint32_t channels>
__device__ inline void add_steps(FixedSum* sums, Vec3 steps) {
    add_among<channels>(peers_with(__activemask(), reinterpret_cast<uint64_t>(sums)), sums, steps);
}

// The active lanes form groups of three, and each lane adds one channel of its group's terms. One
// instruction then updates all of a texel, which is a third of the cache's work. A lane of a
// smaller last group adds more than one channel.
__device__ inline void add_in_threes(uint32_t active, const BilinearSums& own, Vec3 steps) {
    const uint32_t rank = __popc(active & ((1u << own_lane()) - 1));
    const uint32_t size = min(3u, __popc(active) - (rank - rank % 3));
    uint32_t lane = own_lane();
    for (uint32_t i = 0; i < rank % 3; ++i) lane = 31 - __clz(active & ((1u << lane) - 1));
    RM_KEEP_LOOP
    for (uint32_t member = 0; member < 3; ++member) {
        const auto from = [&](auto value) { return __shfl_sync(active, value, lane); };
        const BilinearSums sums{
            reinterpret_cast<FixedSum*>(from(reinterpret_cast<uint64_t>(own.top_left))),
            from(own.right),
            from(own.down),
            {from(own.fraction.x), from(own.fraction.y)}};
        const Vec3 terms = {from(steps.x), from(steps.y), from(steps.z)};
        RM_KEEP_LOOP
        for (uint32_t channel = rank % 3; channel < 3 && member < size; channel += size) {
#pragma unroll
            for (uint32_t corner = 0; corner < 4; ++corner)
                add_term(sums.at(corner) + channel,
                         to_fixed(component(terms, channel) * sums.weight(corner)));
        }
        if (member + 1 < size) lane = __ffs(active & (~1u << lane)) - 1;
    }
}

template <uint32_t channels>
__device__ inline void add_bilinear(const BilinearSums& sums, Vec3 steps) {
    const uint32_t active = __activemask();
    // One array may serve materials that wrap it differently, so the offsets must match too.
    const uint64_t offsets =
        static_cast<uint64_t>(sums.down) << 32 | static_cast<uint32_t>(sums.right);
    const uint32_t peers =
        peers_with(active, reinterpret_cast<uint64_t>(sums.top_left)) & peers_with(active, offsets);
    const uint32_t groups = __popc(__ballot_sync(active, __ffs(peers) - 1 == own_lane()));
    if (channels == 3 && 4 * groups > __popc(active)) return add_in_threes(active, sums, steps);
    RM_KEEP_LOOP
    for (uint32_t corner = 0; corner < 4; ++corner)
        add_among<channels>(peers, sums.at(corner), steps * sums.weight(corner));
}

#else

inline void add_term(FixedSum* sum, FixedSum term) {
    if (term != 0) __atomic_fetch_add(sum, term, __ATOMIC_RELAXED);
}

template <uint32_t channels>
inline void add_steps(FixedSum* sums, Vec3 steps) {
    for (uint32_t i = 0; i < channels; ++i) add_term(sums + i, to_fixed(component(steps, i)));
}

template <uint32_t channels>
inline void add_bilinear(const BilinearSums& sums, Vec3 steps) {
    for (uint32_t corner = 0; corner < 4; ++corner)
        add_steps<channels>(sums.at(corner), steps * sums.weight(corner));
}

#endif

}  // namespace raymill
