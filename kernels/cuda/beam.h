// Traces the camera rays of a warp as one beam. The rays of a pixel or two cross nearly the same
// boxes, so a box is tested once for all of them, with interval arithmetic (Wald, Boulos and
// Shirley 2007). Each lane then tests its own ray against the triangles.
//
// The lanes also form the beam's priority queue: each holds at most one child that the beam
// crosses, and the nearest of them is visited next.
#pragma once

#include "kernels/cuda/queues.h"
#include "kernels/geometry/nearest_hit.h"

namespace raymill {

#if __CUDA_ARCH__ >= 800

// Every lane of the warp must call every function.
template <Levels levels, class AnyHit>
class BeamTraversal {
  public:
    __device__ BeamTraversal(const Geometry& geometry, const AnyHit& any_hit)
        : geometry_(geometry), any_hit_(any_hit) {}

    // Returns false if the rays must be traced one by one instead. Otherwise hit() is what that
    // would have found.
    __device__ bool trace(const Ray& ray) {
        if constexpr (levels == Levels::one) {
            return walk_mesh(0, geometry_.first_entry, ray);
        } else {
            return geometry_.instance_count > 0 && walk(geometry_.top_nodes, ray, [&](uint32_t i) {
                       return walk_mesh(i, load_constant(&geometry_.instances[i].entry), ray);
                   });
        }
    }

    __device__ Hit hit() const { return nearest_.hit(); }

  private:
    // A beam that meets more triangles than this is wide beside them, and slower than its rays.
    static constexpr uint32_t kMostTriangles = 64;

    // Distances are not negative, so their bits are in the same order as they are.
    static constexpr uint32_t kVacant = 0xffffffffu;

    // The bounds of the rays along one axis, which is mirrored if the rays fall.
    struct AxisBounds {
        float sign;
        float least_origin, most_origin;
        float least_inverse, most_inverse;
    };

    __device__ static float least_in_warp(float x) {
        // This mapping gives negative floats the order of integers too, and is its own inverse.
        const auto ordered = [](int bits) { return bits ^ ((bits >> 31) & 0x7fffffff); };
        return __int_as_float(ordered(__reduce_min_sync(kWholeWarp, ordered(__float_as_int(x)))));
    }

    __device__ static AxisBounds bound(float origin, float inverse) {
        const float sign = copysignf(1.0f, inverse);
        const uint32_t size = __float_as_uint(fabsf(inverse));
        return {sign, least_in_warp(sign * origin), -least_in_warp(-sign * origin),
                __uint_as_float(__reduce_min_sync(kWholeWarp, size)),
                __uint_as_float(__reduce_max_sync(kWholeWarp, size))};
    }

    // Narrows [entry, exit] to the slab of one child. The slack is twice that of slabs_along.
    __device__ static void clip(const Node* source, const Node& header, uint32_t slot,
                                uint32_t axis, const AxisBounds& rays, float& entry, float& exit) {
        const auto* low = reinterpret_cast<const uint8_t*>(source->low[axis]) + slot;
        const auto* high = reinterpret_cast<const uint8_t*>(source->high[axis]) + slot;
        const float grid = rays.sign * component(header.origin, axis);
        const float cell = rays.sign * cell_size(header, axis);
        const float first = __ldg(low) * cell;
        const float second = __ldg(high) * cell;
        const float nearest = grid - rays.most_origin;
        const float farthest = grid - rays.least_origin;
        const float slack =
            fmaf(fabsf(nearest) + fabsf(farthest), 32 * kRoundoff, fabsf(cell) * 0x1p-6f);
        entry = maximum((nearest - slack + minimum(first, second)) * rays.least_inverse, entry);
        exit = minimum((farthest + slack + maximum(first, second)) * rays.most_inverse, exit);
    }

    template <class VisitItem>
    __device__ bool walk(const Node* nodes, const Ray& ray, const VisitItem& visit_item) {
        const Vec3 inverse = finite_inverse(ray.direction);
        const uint32_t octant = (inverse.x < 0) | (inverse.y < 0) << 1 | (inverse.z < 0) << 2;
        if (__any_sync(kWholeWarp, octant != __shfl_sync(kWholeWarp, octant, 0))) return false;
        const AxisBounds axes[] = {bound(ray.origin.x, inverse.x), bound(ray.origin.y, inverse.y),
                                   bound(ray.origin.z, inverse.z)};
        uint32_t distance = kVacant;  // to the lane's child
        uint32_t child = 0;           // 4 * its index + its number of items
        for (uint32_t next = 0;;) {
            if (next % 4 == 0) {
                const uint32_t vacant = __ballot_sync(kWholeWarp, distance > reach_);
                const Node* source = nodes + next / 4;
                const Node header = load_constant(source);
                if (__popc(vacant) < kNodeWidth) return false;
                const uint32_t slot = rank_in(vacant);
                if (distance > reach_ && slot < kNodeWidth) {
                    float entry = 0;
                    float exit = kFarthest;
#pragma unroll
                    for (uint32_t axis = 0; axis < 3; ++axis)
                        clip(source, header, slot, axis, axes[axis], entry, exit);
                    const bool is_hit = entry <= exit && (header.contents & slot_bits(slot)) != 0;
                    distance = is_hit ? __float_as_uint(entry) : kVacant;
                    child = child_in(header, slot);
                }
            } else {
                RM_KEEP_LOOP
                for (uint32_t i = 0; i < next % 4; ++i) {
                    if (!visit_item(next / 4 + i)) return false;
                }
            }
            const uint32_t least = __reduce_min_sync(kWholeWarp, distance);
            if (least > reach_) return true;
            const uint32_t lane = __ffs(__ballot_sync(kWholeWarp, distance == least)) - 1;
            next = __shfl_sync(kWholeWarp, child, lane);
            if (threadIdx.x % 32 == lane) distance = kVacant;
        }
    }

    __device__ static uint32_t child_in(const Node& node, uint32_t slot) {
        const uint32_t items = __popc(node.contents & (3u << 2 * slot));
        const uint32_t before = items > 0 ? (1u << 2 * slot) - 1 : (0x10000u << slot) - 0x10000u;
        return 4 * ((items > 0 ? node.first_item : node.first_node) +
                    __popc(node.contents & before)) +
               items;
    }

    __device__ bool walk_mesh(uint32_t instance, const InstanceEntry& entry, const Ray& world_ray) {
        const Ray ray = to_mesh_space(entry, world_ray);
        const Shear shear = shear_for(ray);
        return walk(entry.nodes, ray, [&](uint32_t triangle) {
            const TestResult result =
                nearest_.test(geometry_, instance, entry.triangles, triangle, shear, any_hit_);
            reach_ = __reduce_max_sync(kWholeWarp, __float_as_uint(nearest_.reach()));
            return !__any_sync(kWholeWarp, result == TestResult::tie_of_objects) &&
                   ++triangles_ < kMostTriangles;
        });
    }

    const Geometry& geometry_;
    const AnyHit& any_hit_;
    NearestHit<Query::closest> nearest_{kFarthest};
    uint32_t reach_ = __float_as_uint(kFarthest);  // the farthest of any ray
    uint32_t triangles_ = 0;
};

template <Levels levels, class AnyHit>
__device__ bool trace_as_beam(const Geometry& geometry, const Ray& ray, const AnyHit& any_hit,
                              Hit& hit) {
    BeamTraversal<levels, AnyHit> beam(geometry, any_hit);
    if (!beam.trace(ray)) return false;
    hit = beam.hit();
    return true;
}

#else

// Turing cannot reduce over a warp in one instruction.
template <Levels levels, class AnyHit>
__device__ bool trace_as_beam(const Geometry&, const Ray&, const AnyHit&, Hit&) {
    return false;
}

#endif

}  // namespace raymill
