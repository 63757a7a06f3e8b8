// The few operations that are spelled differently on the GPU and the CPU.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define RM_FUNCTION __host__ __device__ __forceinline__
#else
#define RM_FUNCTION [[gnu::always_inline]] inline
#endif

// Such a function is large, and is compiled once however many callers it has.
#ifdef __CUDACC__
#define RM_SHARED_FUNCTION __host__ __device__ __noinline__
#else
#define RM_SHARED_FUNCTION [[gnu::noinline]]
#endif

// The next loop is not unrolled on the GPU, because its body is large.
#ifdef __CUDA_ARCH__
#define RM_KEEP_LOOP _Pragma("unroll 1")
#else
#define RM_KEEP_LOOP
#endif

namespace raymill {

using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

template <class To, class From>
RM_FUNCTION To reinterpret_bits(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof(To));
    return to;
}

#ifdef __CUDA_ARCH__

RM_FUNCTION float minimum(float a, float b) { return fminf(a, b); }
RM_FUNCTION float maximum(float a, float b) { return fmaxf(a, b); }
RM_FUNCTION float unfused_product(float a, float b) { return __fmul_rn(a, b); }
RM_FUNCTION float inverse_sqrt(float x) { return rsqrtf(x); }
RM_FUNCTION uint32_t count_bits(uint32_t x) { return __popc(x); }
RM_FUNCTION uint32_t reverse_bits(uint32_t x) { return __brev(x); }
RM_FUNCTION void atomic_add(uint32_t* sum, uint32_t x) { atomicAdd(sum, x); }
RM_FUNCTION void atomic_raise(uint32_t* most, uint32_t x) { atomicMax(most, x); }

// The hardware's sine and cosine are within 5e-7 from -pi to pi.
RM_FUNCTION void sin_cos_of_turns(float turns, float& sine, float& cosine) {
    __sincosf((turns - rintf(turns)) * 6.28318531f, &sine, &cosine);
}

RM_FUNCTION bool atomic_claim(uint32_t* owner, uint32_t claimant) {
    uint32_t seen = __ldcg(owner);
    if (seen == 0) seen = atomicCAS(owner, 0, claimant);
    return seen == 0 || seen == claimant;
}

template <class T>
RM_FUNCTION T load_constant(const T* source) {
    static_assert(alignof(T) == 16);
    uint4 words[sizeof(T) / 16];
#pragma unroll
    for (unsigned i = 0; i < sizeof(T) / 16; ++i) {
        words[i] = __ldg(reinterpret_cast<const uint4*>(source) + i);
    }
    T value;
    memcpy(&value, words, sizeof(T));
    return value;
}

#else

// On both back ends, a NaN in `a` gives `b`.
RM_FUNCTION float minimum(float a, float b) { return a < b ? a : b; }
RM_FUNCTION float maximum(float a, float b) { return a > b ? a : b; }

// Returns a product that is never fused into an FMA. Host code is compiled with -ffp-contract=off.
RM_FUNCTION float unfused_product(float a, float b) { return a * b; }

RM_FUNCTION float inverse_sqrt(float x) { return 1 / sqrtf(x); }

// Taylor series about the nearest quarter turn, which are within 2e-7 there.
RM_FUNCTION void sin_cos_of_turns(float turns, float& sine, float& cosine) {
    const float quarters = rintf(4 * turns);
    const float x = (4 * turns - quarters) * 1.57079633f;
    const float xx = x * x;
    const float s =
        x * fmaf(xx,
                 fmaf(xx, fmaf(xx, fmaf(xx, 1.0f / 362880, -1.0f / 5040), 1.0f / 120), -1.0f / 6),
                 1);
    const float c =
        fmaf(xx, fmaf(xx, fmaf(xx, fmaf(xx, 1.0f / 40320, -1.0f / 720), 1.0f / 24), -0.5f), 1);
    const auto quadrant = static_cast<uint32_t>(static_cast<int>(quarters));
    const float unsigned_values[2] = {s, c};
    const auto with_sign = [](float value, uint32_t of_quadrant) {
        return reinterpret_bits<float>(reinterpret_bits<uint32_t>(value) ^ (of_quadrant & 2) << 30);
    };
    sine = with_sign(unsigned_values[quadrant & 1], quadrant);
    cosine = with_sign(unsigned_values[~quadrant & 1], quadrant + 1);
}

RM_FUNCTION uint32_t count_bits(uint32_t x) { return static_cast<uint32_t>(std::popcount(x)); }

RM_FUNCTION uint32_t reverse_bits(uint32_t x) {
    x = ((x >> 1) & 0x55555555u) | ((x & 0x55555555u) << 1);
    x = ((x >> 2) & 0x33333333u) | ((x & 0x33333333u) << 2);
    x = ((x >> 4) & 0x0f0f0f0fu) | ((x & 0x0f0f0f0fu) << 4);
    return __builtin_bswap32(x);
}

RM_FUNCTION void atomic_add(uint32_t* sum, uint32_t x) {
    __atomic_fetch_add(sum, x, __ATOMIC_RELAXED);
}

RM_FUNCTION void atomic_raise(uint32_t* most, uint32_t x) {
    uint32_t seen = __atomic_load_n(most, __ATOMIC_RELAXED);
    while (seen < x &&
           !__atomic_compare_exchange_n(most, &seen, x, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
}

// Stores `claimant` if `owner` is still 0. Returns whether it is the owner now.
RM_FUNCTION bool atomic_claim(uint32_t* owner, uint32_t claimant) {
    uint32_t seen = __atomic_load_n(owner, __ATOMIC_RELAXED);
    if (seen == 0)
        __atomic_compare_exchange_n(owner, &seen, claimant, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
    return seen == 0 || seen == claimant;
}

// Reads a record that no running kernel writes; the GPU does so in 16-byte cached loads.
template <class T>
RM_FUNCTION const T& load_constant(const T* source) {
    return *source;
}

#endif

}  // namespace raymill
