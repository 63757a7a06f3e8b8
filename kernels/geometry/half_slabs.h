// A box test in half precision, which takes two children in each instruction. It needs Hopper's
// three-way minimum and maximum to be faster than the test in node.h. It culls a few boxes fewer,
// so rays find the same hits with either.
//
// Eleven bits are enough, because distances count from where the ray enters the node's grid.
#pragma once

#include "kernels/geometry/node.h"

#ifdef __CUDACC__
#include <cuda_fp16.h>
#endif

namespace raymill {

// Grid line q is read as the subnormal half q * 2^-24. The ray crosses it at that times `step`,
// plus `entry_start` or `exit_start`. These are all rounded to halves before they are used.
struct HalfSlabs {
    float step[3], entry_start[3], exit_start[3];
    float t_max;
};

// A half cannot hold the steps of a ray that runs along an axis. So no step is more than this many
// times the least one. The ray moves by 1/32 of a cell at most along an axis that is slowed so.
constexpr float kWidestStepRatio = 0x1p13f;

// Rounding the step and the start each move a line by 1/8 of a cell at most. The rest covers the
// limit on steps, and kCellSlack.
constexpr float kHalfCellSlack = 0.3f;

RM_FUNCTION HalfSlabs half_slabs(const Node& node, Vec3 origin, Vec3 inverse, float t_max) {
    float steps[3], earliest[3], latest[3];
    float t_enter = 0;
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const float at_grid = component(node.origin - origin, axis) * component(inverse, axis);
        steps[axis] = cell_size(node, axis) * component(inverse, axis);
        earliest[axis] = fmaf(fabsf(at_grid), -kDistanceSlack, at_grid);
        latest[axis] = fmaf(fabsf(at_grid), kDistanceSlack, at_grid);
        const float at_middle = fmaf(steps[axis], 127.5f, earliest[axis]);
        t_enter = maximum(fmaf(fabsf(steps[axis]), -127.6f, at_middle), t_enter);
    }
    // Far from a small node, the slack of distances takes the place of the least step.
    const float widest_step =
        maximum(smallest(absolute(Vec3{steps[0], steps[1], steps[2]})) * kWidestStepRatio,
                fmaf(t_enter, 0x1p-12f, 1e-30f));
    HalfSlabs slabs{};
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const float scale = 0x1p-9f * (1 / maximum(fabsf(steps[axis]), widest_step));
        const float cell = steps[axis] * scale;
        slabs.step[axis] = cell * 0x1p24f;
        slabs.entry_start[axis] =
            fmaf(fabsf(cell), -kHalfCellSlack, (earliest[axis] - t_enter) * scale);
        slabs.exit_start[axis] =
            fmaf(fabsf(cell), kHalfCellSlack, (latest[axis] - t_enter) * scale);
    }
    slabs.t_max = (t_max - t_enter) * (0x1p-9f * (1 / widest_step));
    return slabs;
}

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900

// Returns the bits of `node.contents` whose boxes the ray may intersect before `t_max`.
RM_FUNCTION uint32_t children_to_visit(const Node& node, Vec3 origin, Vec3 inverse, float t_max) {
    const HalfSlabs slabs = half_slabs(node, origin, inverse, t_max);
    const __half2 xy = __floats2half2_rn(slabs.step[0], slabs.step[1]);
    const __half2 z_and_t_max = __floats2half2_rn(slabs.step[2], slabs.t_max);
    const __half2 steps[] = {__low2half2(xy), __high2half2(xy), __low2half2(z_and_t_max)};
    const auto bits_of = [](const __half2& pair) {
        return *reinterpret_cast<const uint32_t*>(&pair);
    };
    const auto pair_of = [](const uint32_t& bits) {
        return *reinterpret_cast<const __half2*>(&bits);
    };

    // For each four slots, each half has a byte of item bits and a byte of node bits.
    uint32_t hits[2] = {};
#pragma unroll
    for (uint32_t slot = 0; slot < kNodeWidth; slot += 2) {
        const auto distances = [&](uint32_t axis, bool exit) {
            const bool is_high = (component(inverse, axis) < 0) != exit;
            const uint32_t four = is_high ? node.high[axis][slot / 4] : node.low[axis][slot / 4];
            const __half2 starts =
                __floats2half2_rn(slabs.entry_start[axis], slabs.exit_start[axis]);
            return bits_of(__hfma2(pair_of(__byte_perm(four, 0, slot % 4 == 0 ? 0x4140 : 0x4342)),
                                   steps[axis], exit ? __high2half2(starts) : __low2half2(starts)));
        };
        // As integers, negative distances are misordered only among themselves.
        const __half2 entry = pair_of(
            __vimax3_s16x2_relu(distances(0, false), distances(1, false), distances(2, false)));
        const __half2 exit =
            pair_of(__vimin3_s16x2(distances(0, true), distances(1, true), distances(2, true)));
        const auto half_of = [](uint32_t own) { return 3u << 2 * (own % 4) | 0x100u << own; };
        hits[slot / 4] |= __hle2_mask(entry, __hmin2(exit, __high2half2(z_and_t_max))) &
                          (half_of(slot) | half_of(slot + 1) << 16);
    }
    const uint32_t bytes =
        __byte_perm(hits[0], hits[1], 0x5140) | __byte_perm(hits[0], hits[1], 0x7362);
    return node.contents & (bytes | __byte_perm(bytes, 0, 0x4344));
}

#else

RM_FUNCTION uint32_t children_to_visit(const Node& node, Vec3 origin, Vec3 inverse, float t_max) {
    return intersect_children(node, origin, inverse, t_max);
}

#endif

}  // namespace raymill
