// A ray's walk through the two-level BVH, cut into short steps of like cost, so that a GPU thread
// can take a new ray while its neighbours go on with theirs.
#pragma once

#include "kernels/geometry/instance.h"

namespace raymill {

// Children of one node that the ray crosses and has yet to visit.
struct alignas(8) Pending {
    uint32_t first;
    uint32_t bits;  // low half: those left to visit; high half: all that the node has

    RM_FUNCTION uint32_t left() const { return bits & 0xffffu; }

    // Marks the child with this bit as visited and returns its index.
    RM_FUNCTION uint32_t take(uint32_t bit) {
        bits ^= bit;
        return first + count_bits((bits >> 16) & (bit - 1));
    }
};

// Each level of either tree leaves at most one entry, and entering an instance one more.
constexpr uint32_t kStackCapacity = kMaxTopDepth + kMaxMeshDepth + 1;

enum class Query { closest, any };

// The any-hit test for scenes without cut-outs, in which every intersection stops the ray.
struct AllOpaque {
    RM_FUNCTION bool operator()(const Geometry& /*geometry*/, const MeshPoint& /*point*/,
                                bool /*front*/) const {
        return true;
    }
};

// A walk of one level needs a geometry of exactly one instance, and is leaner.
enum class Levels { one, two };

RM_FUNCTION Levels levels_of(const Geometry& geometry) {
    return geometry.instance_count == 1 ? Levels::one : Levels::two;
}

// The stack is the caller's, since an array in here would drag the rest out of GPU registers.
// For the same reason the world-space ray is not kept: `world_ray()` gives it again on demand.
template <Query query, Levels levels = Levels::two>
class Traversal {
  public:
    RM_FUNCTION void start(const Geometry& geometry, const Ray& ray, float t_max) {
        hit_ = {t_max, kNoInstance, 0, 0.0f};
        depth_ = 0;
        if constexpr (levels == Levels::one) {
            go_into(geometry.first_entry, ray);
        } else {
            instance_ = kNoInstance;
            nodes_ = {0, geometry.instance_count > 1 ? kOnlyChild : 0};
            items_ = {0, geometry.instance_count == 1 ? kOnlyChild : 0};
            tree_ = geometry.top_nodes;
            aim(ray);
        }
    }

    // The walk is over when it has neither an item nor a node. An item is a triangle or an
    // instance.
    RM_FUNCTION bool has_item() const { return items_.left() != 0; }
    RM_FUNCTION bool has_node() const { return items_.left() == 0 && nodes_.left() != 0; }
    RM_FUNCTION bool is_busy() const { return (items_.left() | nodes_.left()) != 0; }

    RM_FUNCTION void visit_node(const Geometry& geometry, Pending* stack) {
        uint32_t nearest = prefer(nodes_.left(), inverse_.z < 0 ? 0xf0 : 0x0f);
        nearest = prefer(nearest, inverse_.y < 0 ? 0xcc : 0x33);
        nearest = prefer(nearest, inverse_.x < 0 ? 0xaa : 0x55);
        const Node* tree = levels == Levels::one ? geometry.first_entry.nodes : tree_;
        const Node& node = load_constant(tree + nodes_.take(nearest));
        if (nodes_.left() != 0) stack[depth_++] = nodes_;

        const uint32_t crossed = intersect_children(node, origin_, inverse_, hit_.t);
        nodes_ = {node.first_node, (crossed >> 16) | (node.contents & 0xffff0000u)};
        items_ = {node.first_item, (crossed & 0xffffu) | (node.contents << 16)};
    }

    template <class WorldRay, class AnyHit>
    RM_FUNCTION void visit_item(const Geometry& geometry, Pending* stack, const WorldRay& world_ray,
                                const AnyHit& any_hit) {
        const uint32_t item = items_.take(items_.bits & (0 - items_.bits));
        if (levels == Levels::two && instance_ == kNoInstance) {
            enter(geometry, item, stack, world_ray());
        } else if (visit_triangle(geometry, item, any_hit) && query == Query::any) {
            items_.bits = nodes_.bits = depth_ = 0;
        }
    }

    // Call this after visits. If they left nothing to do, the walk goes back up the tree.
    template <class WorldRay>
    RM_FUNCTION void resume(const Geometry& geometry, const Pending* stack,
                            const WorldRay& world_ray) {
        if (is_busy() || depth_ == 0) return;
        if (levels == Levels::two && depth_ == entry_depth_) instance_ = kNoInstance;
        const Pending next = stack[--depth_];
        if (levels == Levels::two && (next.first & kInstancesFlag) != 0) {
            items_ = {next.first ^ kInstancesFlag, next.bits};
            return;
        }
        nodes_ = next;
        if (levels == Levels::two && instance_ == kNoInstance && tree_ != geometry.top_nodes) {
            tree_ = geometry.top_nodes;
            aim(world_ray());
        }
    }

    RM_FUNCTION Hit hit() const {
        return {hit_.t, hit_.instance, hit_.triangle, sign_bit(hit_.error)};
    }

  private:
    // The sign of the error stands for Hit::front, which saves the GPU a register.
    struct NearestHit {
        float t;
        uint32_t instance, triangle;
        float error;  // see TriangleHit
    };

    RM_FUNCTION static uint32_t sign_bit(float x) { return reinterpret_bits<uint32_t>(x) >> 31; }

    static constexpr uint32_t kOnlyChild = 0x10001;
    static constexpr uint32_t kInstancesFlag = 0x80000000u;  // in Pending::first, on the stack

    RM_FUNCTION void aim(const Ray& ray) {
        origin_ = ray.origin;
        inverse_ = finite_inverse(ray.direction);
    }

    RM_FUNCTION static uint32_t prefer(uint32_t slots, uint32_t nearer) {
        return (slots & nearer) != 0 ? slots & nearer : slots;
    }

    RM_FUNCTION void go_into(const InstanceEntry& entry, const Ray& world_ray) {
        const Ray ray = to_mesh_space(entry, world_ray);
        aim(ray);
        shear_ = shear_for(ray);
        nodes_ = {0, kOnlyChild};
        items_.bits = 0;
    }

    RM_FUNCTION void enter(const Geometry& geometry, uint32_t instance, Pending* stack,
                           const Ray& world_ray) {
        if (nodes_.left() != 0) stack[depth_++] = nodes_;
        if (items_.left() != 0) stack[depth_++] = {items_.first | kInstancesFlag, items_.bits};
        const InstanceEntry& entry = load_constant(&geometry.instances[instance].entry);
        go_into(entry, world_ray);
        tree_ = entry.nodes;
        triangles_ = entry.triangles;
        instance_ = instance;
        entry_depth_ = depth_;
    }

    // Decides between two hits whose distances differ by no more than their rounding errors. Of two
    // objects that show the same side, the one with the lower id wins, so that coplanar objects do
    // not depend on how the scene was rounded. Equal distances go to the lower id, then to the
    // lower instance, and then to the lower triangle, whatever the order of the visits.
    RM_FUNCTION bool wins_tie(const Geometry& geometry, uint32_t triangle,
                              const TriangleHit& candidate) const {
        const Instance& own = geometry.instances[instance_];
        const uint32_t label = label_of(own, triangle);
        const uint32_t rival = label_of(geometry.instances[hit_.instance], hit_.triangle);
        const bool is_level = candidate.t == hit_.t;
        if (label != rival && (is_level || sign_bit(candidate.error) == sign_bit(hit_.error)))
            return label < rival;
        if (!is_level) return candidate.t < hit_.t;
        if (instance_ != hit_.instance) return instance_ < hit_.instance;
        return original_of(own, triangle) < original_of(own, hit_.triangle);
    }

    template <class AnyHit>
    RM_FUNCTION bool visit_triangle(const Geometry& geometry, uint32_t triangle,
                                    const AnyHit& any_hit) {
        const TriangleHit triangle_hit = intersect_triangle(
            (levels == Levels::one ? geometry.first_entry.triangles : triangles_) + triangle,
            shear_);
        if (!(triangle_hit.t > 0)) return false;
        const bool is_tie =
            query == Query::closest && hit_.instance != kNoInstance &&
            fabsf(triangle_hit.t - hit_.t) < fabsf(triangle_hit.error) + fabsf(hit_.error);
        if (!(is_tie ? wins_tie(geometry, triangle, triangle_hit) : triangle_hit.t <= hit_.t))
            return false;
        if (!any_hit(geometry, {instance_, triangle, triangle_hit.edges / sum(triangle_hit.edges)},
                     sign_bit(triangle_hit.error) != 0))
            return false;
        hit_ = {triangle_hit.t, instance_, triangle, triangle_hit.error};
        return true;
    }

    NearestHit hit_{};
    Vec3 origin_{};  // in the space of the tree that it is in
    Vec3 inverse_{};
    Shear shear_{};
    Pending nodes_{};
    Pending items_{};
    uint32_t depth_ = 0;

    uint32_t instance_ = 0;

    // Only a walk of two levels uses these.
    const Node* tree_ = nullptr;
    const Triangle* triangles_ = nullptr;

    uint32_t entry_depth_ = 0;
};

// One ray from start to end, on a stack of kStackCapacity.
template <Query query, Levels levels = Levels::two, class AnyHit = AllOpaque>
RM_FUNCTION Hit trace_on(Pending* stack, const Geometry& geometry, const Ray& ray, float t_max,
                         const AnyHit& any_hit = {}) {
    const auto world_ray = [&ray] { return ray; };
    Traversal<query, levels> traversal;
    traversal.start(geometry, ray, t_max);
    while (traversal.is_busy()) {
        if (traversal.has_node()) traversal.visit_node(geometry, stack);
        while (traversal.has_item()) traversal.visit_item(geometry, stack, world_ray, any_hit);
        traversal.resume(geometry, stack, world_ray);
    }
    return traversal.hit();
}

template <Query query, Levels levels = Levels::two, class AnyHit = AllOpaque>
RM_FUNCTION Hit trace(const Geometry& geometry, const Ray& ray, float t_max,
                      const AnyHit& any_hit = {}) {
    Pending stack[kStackCapacity];
    return trace_on<query, levels>(stack, geometry, ray, t_max, any_hit);
}

}  // namespace raymill
