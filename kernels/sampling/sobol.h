// Random numbers as a pure function of frame, pixel, sample and dimension.
//
// This is Burley's "Practical Hash-based Owen Scrambling" (2020), applied to pairs of dimensions.
// Every pair uses the first two dimensions of Sobol's sequence, Owen-scrambled and visited in its
// own shuffled order. Any 2^k leading samples of a pair form a (0, k, 2)-net, and pairs are
// uncorrelated with each other. No table is needed.
#pragma once

#include "kernels/math/vector.h"

namespace raymill {

// A bijective integer hash; the constants are Wellons' "lowbias32".
RM_FUNCTION uint32_t hash_bits(uint32_t x) {
    x = (x ^ (x >> 16)) * 0x7feb352du;
    x = (x ^ (x >> 15)) * 0x846ca68bu;
    return x ^ (x >> 16);
}

// The output function of SplitMix64 (Steele, Lea and Flood 2014).
RM_FUNCTION uint64_t mix_bits(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
    return x ^ (x >> 31);
}

// Flips each bit depending on the seed and the bits below it, which on a bit-reversed number is an
// Owen scramble. The constants are from Vegdahl's improved Laine-Karras hash.
RM_FUNCTION uint32_t scramble_upwards(uint32_t x, uint32_t seed) {
    x ^= x * 0x3d20adeau;
    x = (x + seed) * ((seed >> 16) | 1);
    x ^= x * 0x05526c56u;
    return x ^ (x * 0x53a22864u);
}

// Returns Sobol's second dimension, bit-reversed. Its generator matrix is Pascal's triangle modulo
// 2, which factors into five butterfly steps.
RM_FUNCTION uint32_t pascal_product(uint32_t x) {
    x ^= (x >> 1) & 0x55555555u;
    x ^= (x >> 2) & 0x33333333u;
    x ^= (x >> 4) & 0x0f0f0f0fu;
    x ^= (x >> 8) & 0x00ff00ffu;
    return x ^ (x >> 16);
}

// A point of the unit square in 32-bit fixed point.
struct FixedPair {
    uint32_t x, y;
};

RM_FUNCTION float to_unit(uint32_t fixed) { return static_cast<float>(fixed >> 8) * 0x1p-24f; }
RM_FUNCTION Vec2 to_unit(FixedPair p) { return {to_unit(p.x), to_unit(p.y)}; }

class Sampler {
  public:
    RM_FUNCTION Sampler(uint64_t frame_key, uint32_t pixel, uint32_t sample)
        : seed_(hash_bits(hash_bits(pixel ^ static_cast<uint32_t>(frame_key)) +
                          static_cast<uint32_t>(frame_key >> 32))),
          reversed_sample_(reverse_bits(sample)) {}

    RM_FUNCTION FixedPair pair(uint32_t number) const {
        const uint32_t seed = hash_bits(seed_ + number * 0x9e3779b9u);
        const uint32_t index = reverse_bits(scramble_upwards(reversed_sample_, seed));
        return {reverse_bits(scramble_upwards(index, hash_bits(seed + 1))),
                reverse_bits(scramble_upwards(pascal_product(index), hash_bits(seed + 2)))};
    }

  private:
    uint32_t seed_;
    uint32_t reversed_sample_;
};

}  // namespace raymill
