// A node of the compressed 8-wide BVH, after Ylitie, Karras and Laine (2017), and its box test.
//
// Departures from the paper: a leaf holds at most two items, so one mask replaces the per-child
// metadata and a hit costs a single OR; and cell sizes are 16-bit floats instead of powers of two.
#pragma once

#include "kernels/geometry/ray.h"

#ifdef __AVX2__
#include <immintrin.h>

#include <array>
#include <cstddef>
#endif

namespace raymill {

constexpr uint32_t kNodeWidth = 8;
constexpr uint32_t kMaxLeafItems = 2;

// The builder keeps every tree within these depths, which is what bounds the traversal stack.
constexpr uint32_t kMaxMeshDepth = 44;
constexpr uint32_t kMaxTopDepth = 30;

// A child's slot encodes its octant where possible: bit i of the slot number is set if the child
// lies towards the high end of axis i. The signs of a ray's direction then give a front-to-back
// order.
struct alignas(16) Node {
    // The origin of the grid that the children's boxes are quantized to.
    Vec3 origin;
    // Bits 2s and 2s + 1 are set if slot s holds a first and a second item. Bit 16 + s is set if
    // the slot holds a node.
    uint32_t contents;
    // Child nodes are consecutive, in slot order.
    uint32_t first_node;
    // Items are consecutive too. They are triangles in a mesh's tree, and instances in the top
    // tree.
    uint32_t first_item;
    uint32_t cells[2];  // see cell_size()
    // The children's boxes as grid lines, indexed by axis, with one byte for each slot.
    uint32_t low[3][2];
    uint32_t high[3][2];
};
static_assert(sizeof(Node) == 80);

RM_FUNCTION constexpr uint32_t slot_bits(uint32_t slot) {
    return (3u << (2 * slot)) | (0x10000u << slot);
}

// Grid line q is read as the float 2^15 + q, which the GPU assembles from q's byte in one
// instruction. The float's other bytes come from the node too, because taking them from a constant
// would cost a second instruction.
constexpr float kGridBias = 32768;
constexpr uint32_t kGridBiasHalf = 0x4700;

// Each cell size is stored as the upper 16 bits of a float. cells[0] holds y and x, and cells[1]
// holds z and kGridBiasHalf. For y and z, the lower 16 bits are simply read as part of the
// mantissa.
RM_FUNCTION float cell_size(const Node& node, uint32_t axis) {
    return reinterpret_bits<float>(axis == 0 ? node.cells[0] << 16 : node.cells[axis - 1]);
}

// Returns the reciprocals of a direction's components. A zero component is replaced by a tiny one,
// so that no box test computes 0 * infinity.
RM_FUNCTION Vec3 finite_inverse(Vec3 direction) {
    const Vec3 size = maximum(absolute(direction), splat(largest(absolute(direction)) * 1e-12f));
    return {1 / copysignf(size.x, direction.x), 1 / copysignf(size.y, direction.y),
            1 / copysignf(size.z, direction.z)};
}

// The box test widens each box by these shares of the distance to the grid, and of a cell. That
// exceeds the rounding errors here and in the triangle test, so no hit is ever culled.
constexpr float kDistanceSlack = 16 * kRoundoff;
constexpr float kCellSlack = 0x1p-7f;

#ifdef __AVX2__

// Returns the bits of `node.contents` whose boxes the ray intersects before `t_max`. Each SIMD lane
// has an axis at first, and then a child.
RM_FUNCTION uint32_t intersect_children(const Node& node, Vec3 origin, Vec3 inverse, float t_max) {
    static constexpr auto kBitsOfSlots = [] {
        std::array<uint32_t, 256> table{};
        for (uint32_t slots = 0; slots < table.size(); ++slots) {
            for (uint32_t slot = 0; slot < kNodeWidth; ++slot)
                table[slots] |= (slots >> slot & 1) * slot_bits(slot);
        }
        return table;
    }();
    const auto size_of = [](__m128 x) { return _mm_andnot_ps(_mm_set1_ps(-0.0f), x); };
    const __m128 inverses = _mm_setr_ps(inverse.x, inverse.y, inverse.z, 0);
    const __m128 cells = _mm_castsi128_ps(
        _mm_shuffle_epi8(_mm_loadu_si64(node.cells),
                         _mm_setr_epi8(-1, -1, 0, 1, 0, 1, 2, 3, 4, 5, 6, 7, -1, -1, -1, -1)));
    const __m128 grid =
        _mm_blend_ps(_mm_load_ps(reinterpret_cast<const float*>(&node)), _mm_setzero_ps(), 8);
    const __m128 step = cells * inverses;
    const __m128 at_grid = (grid - _mm_setr_ps(origin.x, origin.y, origin.z, 0)) * inverses;
    const __m128 slack = size_of(at_grid) * kDistanceSlack + size_of(step) * kCellSlack;
    const auto falling = static_cast<uint32_t>(_mm_movemask_ps(inverses));

    __m256 last_entry = _mm256_setzero_ps();
    __m256 first_exit = _mm256_set1_ps(t_max);
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const auto of_axis = [axis](__m128 values) {
            return _mm256_permutevar8x32_ps(_mm256_castps128_ps256(values),
                                            _mm256_set1_epi32(static_cast<int>(axis)));
        };
        const auto distances = [&](uint32_t is_high, __m128 start) {
            const char* lines = reinterpret_cast<const char*>(&node) + offsetof(Node, low) +
                                axis * sizeof(node.low[0]) + is_high * sizeof(node.low);
            return _mm256_fmadd_ps(_mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(lines))),
                                   of_axis(step), of_axis(start));
        };
        const uint32_t falls = falling >> axis & 1;
        last_entry = _mm256_max_ps(distances(falls, at_grid - slack), last_entry);
        first_exit = _mm256_min_ps(distances(1 - falls, at_grid + slack), first_exit);
    }
    const int slots = _mm256_movemask_ps(_mm256_cmp_ps(last_entry, first_exit, _CMP_LE_OQ));
    return node.contents & kBitsOfSlots[static_cast<uint32_t>(slots)];
}

#else

// Describes where a ray enters and leaves the eight children along one axis. The ray crosses grid
// line q at t = (2^15 + q) * step + start.
struct Slabs {
    uint32_t entry_lines[2], exit_lines[2];
    uint32_t bias;
    float step, entry_start, exit_start;
};

RM_FUNCTION Slabs slabs_along(const Node& node, uint32_t axis, float to_grid, float inverse) {
    const float step = cell_size(node, axis) * inverse;
    const float at_grid = to_grid * inverse;
    const float start = fmaf(-kGridBias, step, at_grid);
    const float slack = fmaf(fabsf(at_grid), kDistanceSlack, fabsf(step) * kCellSlack);
    const bool falls = inverse < 0;
    const auto& low = node.low[axis];
    const auto& high = node.high[axis];
    return {{falls ? high[0] : low[0], falls ? high[1] : low[1]},
            {falls ? low[0] : high[0], falls ? low[1] : high[1]},
            node.cells[1],
            step,
            start - slack,
            start + slack};
}

#ifdef __CUDA_ARCH__

RM_FUNCTION int slab_distance(const Slabs& slabs, bool exit, uint32_t slot) {
    const uint32_t four = exit ? slabs.exit_lines[slot / 4] : slabs.entry_lines[slot / 4];

    const float line = __uint_as_float(__byte_perm(four, slabs.bias, 0x5404u | (slot % 4) << 4));
    return __float_as_int(fmaf(line, slabs.step, exit ? slabs.exit_start : slabs.entry_start));
}

// Distances are compared as integers, for which Hopper has three-way minimum and maximum. This
// misorders negative distances only among themselves, which does not affect the result.
RM_FUNCTION uint32_t slots_hit(const Slabs& x, const Slabs& y, const Slabs& z, float t_max) {
    uint32_t bits = 0;
#pragma unroll
    for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        const auto entry = [slot](const Slabs& slabs) { return slab_distance(slabs, false, slot); };
        const auto exit = [slot](const Slabs& slabs) { return slab_distance(slabs, true, slot); };
        const int last_entry = __vimax3_s32_relu(entry(x), entry(y), entry(z));
        const int first_exit = __vimin3_s32(exit(x), exit(y), exit(z));
        if (last_entry <= first_exit && last_entry <= __float_as_int(t_max)) {
            bits |= slot_bits(slot);
        }
    }
    return bits;
}

#else

// A CPU without AVX2 runs the same test with one child in each lane of the compiler's vectors.
RM_FUNCTION uint32_t slots_hit(const Slabs& x, const Slabs& y, const Slabs& z, float t_max) {
    using Floats [[gnu::vector_size(32)]] = float;
    using Ints [[gnu::vector_size(32)]] = int;
    Floats last_entry = {};
    Floats first_exit = last_entry + t_max;
    const auto clip = [&](const Slabs& slabs) {
        const auto distances = [&](const uint32_t* lines, float start, Floats& result) {
            const auto low = static_cast<int>(lines[0]);
            const auto high = static_cast<int>(lines[1]);
            const Ints words = {low, low, low, low, high, high, high, high};
            const Ints bytes = (words >> Ints{0, 8, 16, 24, 0, 8, 16, 24}) & 255;
            result = __builtin_convertvector(bytes, Floats) * slabs.step +
                     fmaf(kGridBias, slabs.step, start);
        };
        Floats entry;
        Floats exit;
        distances(slabs.entry_lines, slabs.entry_start, entry);
        distances(slabs.exit_lines, slabs.exit_start, exit);
        last_entry = entry > last_entry ? entry : last_entry;
        first_exit = exit < first_exit ? exit : first_exit;
    };
    clip(x);
    clip(y);
    clip(z);
    const Ints hit_bits =
        (last_entry <= first_exit) & Ints{slot_bits(0), slot_bits(1), slot_bits(2), slot_bits(3),
                                          slot_bits(4), slot_bits(5), slot_bits(6), slot_bits(7)};
    using Pair [[gnu::vector_size(16)]] = uint64_t;
    Pair halves[2];
    memcpy(halves, &hit_bits, sizeof(halves));
    const Pair four = halves[0] | halves[1];
    const uint64_t two = four[0] | four[1];
    return static_cast<uint32_t>(two | two >> 32);
}

#endif

// Returns the bits of `node.contents` whose boxes the ray intersects before `t_max`.
RM_FUNCTION uint32_t intersect_children(const Node& node, Vec3 origin, Vec3 inverse, float t_max) {
    const Vec3 to_grid = node.origin - origin;
    return node.contents & slots_hit(slabs_along(node, 0, to_grid.x, inverse.x),
                                     slabs_along(node, 1, to_grid.y, inverse.y),
                                     slabs_along(node, 2, to_grid.z, inverse.z), t_max);
}

#endif

}  // namespace raymill
