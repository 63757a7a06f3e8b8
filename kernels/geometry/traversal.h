// A ray's walk through the two-level BVH, cut into short steps of like cost, so that a GPU thread
// can take a new ray while its neighbours go on with theirs.
//
// Triangles may be postponed: the walk goes on through nodes until it finds more triangles. A warp
// can thus wait until many of its lanes have one to test. The order of the tests stays the same.
#pragma once

#include "kernels/geometry/half_slabs.h"
#include "kernels/geometry/nearest_hit.h"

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

    RM_FUNCTION uint32_t take_first() { return take(bits & (0 - bits)); }
};

// Each level of either tree leaves at most one entry, and entering an instance one more.
constexpr uint32_t kStackCapacity = kMaxTopDepth + kMaxMeshDepth + 1;

struct ArrayStack {
    Pending* entries;

    RM_FUNCTION void put(uint32_t depth, Pending entry) const { entries[depth] = entry; }
    RM_FUNCTION Pending get(uint32_t depth) const { return entries[depth]; }
};

// A walk of one level needs a geometry of exactly one instance, and is leaner. A moving one has two
// levels, and needs Geometry::motions.
enum class Levels { one, two, moving };

RM_FUNCTION Levels levels_of(const Geometry& geometry) {
    if (geometry.motions != nullptr) return Levels::moving;
    return geometry.instance_count == 1 ? Levels::one : Levels::two;
}

// The stack is the caller's, since an array in here would drag the rest out of GPU registers.
// For the same reason the world-space ray is not kept: `world_ray()` gives it again on demand.
template <Query query, Levels levels = Levels::two>
class Traversal {
  public:
    RM_FUNCTION void start(const Geometry& geometry, const Ray& ray, float t_max, float time = 0) {
        nearest_ = NearestHit<query>(t_max);
        time_ = time;
        if constexpr (levels == Levels::one) {
            go_into(geometry.first_entry, ray);
        } else {
            entry_depth_ = kOutside;
            nodes_ = {0, geometry.instance_count > 1 ? kOnlyChild : 0};
            found_ = {0, geometry.instance_count == 1 ? kOnlyChild : 0};
            tree_ = geometry.top_nodes;
            aim(ray);
        }
    }

    RM_FUNCTION bool has_node() const { return found_.left() == 0 && nodes_.left() != 0; }
    RM_FUNCTION bool has_triangle() const { return triangles_.left() != 0; }
    RM_FUNCTION bool has_instance() const {
        return !is_inside() && found_.left() != 0 && !has_triangle();
    }
    RM_FUNCTION bool is_busy() const {
        return (((nodes_.bits | found_.bits | triangles_.bits) & 0xffffu) | depth_) != 0;
    }

    template <class Stack>
    RM_FUNCTION void visit_node(const Geometry& geometry, const Stack& stack) {
        // A shadow ray takes the farthest child first. Indoors, that is where the roof or a wall
        // is.
        const auto is_high_first = [](float inverse) {
            return (inverse < 0) != (query == Query::any);
        };
        uint32_t next = prefer(nodes_.left(), is_high_first(inverse_.z) ? 0xf0 : 0x0f);
        next = prefer(next, is_high_first(inverse_.y) ? 0xcc : 0x33);
        next = prefer(next, is_high_first(inverse_.x) ? 0xaa : 0x55);
        const Node* tree = levels == Levels::one ? geometry.first_entry.nodes : tree_;
        const Node& node = load_constant(tree + nodes_.take(next));
        if (nodes_.left() != 0) stack.put(depth_++, nodes_);

        const uint32_t crossed = children_to_visit(node, origin_, inverse_, nearest_.reach());
        nodes_ = {node.first_node, (crossed >> 16) | (node.contents & 0xffff0000u)};
        found_ = {node.first_item, (crossed & 0xffffu) | (node.contents << 16)};
        take_up_triangles();
    }

    template <class AnyHit>
    RM_FUNCTION void visit_triangle(const Geometry& geometry, const AnyHit& any_hit) {
        const TestResult result = nearest_.test(geometry, instance_, triangles_of(geometry),
                                                triangles_.take_first(), shear_, any_hit);
        if (query == Query::any && result == TestResult::accepted)
            nodes_.bits = found_.bits = triangles_.bits = depth_ = 0;
        take_up_triangles();
    }

    template <class Stack>
    RM_FUNCTION void enter_instance(const Geometry& geometry, const Stack& stack,
                                    const Ray& world_ray) {
        instance_ = found_.take_first();
        if (nodes_.left() != 0) stack.put(depth_++, nodes_);
        if (found_.left() != 0) stack.put(depth_++, {found_.first | kInstancesFlag, found_.bits});
        const InstanceEntry& entry = load_constant(&geometry.instances[instance_].entry);
        if constexpr (levels == Levels::moving) {
            go_into(instance_at<true>(geometry, instance_, time_).entry, world_ray);
            mesh_ = triangles_at(entry, load_constant(geometry.motions + instance_), time_);
        } else {
            go_into(entry, world_ray);
            mesh_.before = entry.triangles;
        }
        found_.bits = 0;
        tree_ = entry.nodes;
        entry_depth_ = depth_;
    }

    RM_FUNCTION uint32_t next_instance() const { return Pending(found_).take_first(); }
    RM_FUNCTION void skip_instance() { found_.take_first(); }

    // Call this after visits. If they left no node to visit, the walk goes back up the tree.
    template <class Stack, class WorldRay>
    RM_FUNCTION void resume(const Geometry& geometry, const Stack& stack,
                            const WorldRay& world_ray) {
        if (nodes_.left() != 0 || depth_ == 0) return;
        if (levels == Levels::one || depth_ > entry_depth_) {
            nodes_ = stack.get(--depth_);
            return;
        }
        if (found_.left() != 0) return;
        entry_depth_ = kOutside;
        const Pending next = stack.get(--depth_);
        if ((next.first & kInstancesFlag) != 0) {
            found_ = {next.first ^ kInstancesFlag, next.bits};
            return;
        }
        nodes_ = next;
        if (tree_ != geometry.top_nodes) {
            tree_ = geometry.top_nodes;
            aim(world_ray());
        }
    }

    RM_FUNCTION Hit hit() const { return nearest_.hit(); }

  private:
    static constexpr uint32_t kOnlyChild = 0x10001;
    static constexpr uint32_t kInstancesFlag = 0x80000000u;  // in Pending::first, on the stack
    static constexpr uint32_t kOutside = 0xffffffffu;

    RM_FUNCTION bool is_inside() const { return levels == Levels::one || entry_depth_ != kOutside; }

    RM_FUNCTION auto triangles_of(const Geometry& geometry) const {
        if constexpr (levels == Levels::moving) {
            return mesh_;
        } else {
            return levels == Levels::one ? geometry.first_entry.triangles : mesh_.before;
        }
    }

    RM_FUNCTION void take_up_triangles() {
        if (has_triangle() || !is_inside()) return;
        triangles_ = found_;
        found_.bits = 0;
    }

    RM_FUNCTION void aim(const Ray& ray) {
        origin_ = ray.origin;
        inverse_ = finite_inverse(ray.direction);
    }

    RM_FUNCTION static uint32_t prefer(uint32_t slots, uint32_t side) {
        return (slots & side) != 0 ? slots & side : slots;
    }

    RM_FUNCTION void go_into(const InstanceEntry& entry, const Ray& world_ray) {
        const Ray ray = to_mesh_space(entry, world_ray);
        aim(ray);
        shear_ = shear_for(ray);
        nodes_ = {0, kOnlyChild};
    }

    NearestHit<query> nearest_;
    Vec3 origin_{};  // in the space of the tree that it is in
    Vec3 inverse_{};
    Shear shear_{};
    Pending nodes_{};
    Pending triangles_{};  // These are being tested.
    Pending found_{};      // Instances, or triangles that wait for `triangles_` to be finished.
    uint32_t depth_ = 0;
    uint32_t instance_ = 0;  // the one that was entered last

    // Only a walk of two levels uses these.
    const Node* tree_ = nullptr;
    MovingTriangles mesh_{};
    uint32_t entry_depth_ = kOutside;
    float time_ = 0;
};

// One ray from start to end, on a stack of kStackCapacity.
template <Query query, Levels levels = Levels::two, class AnyHit = AllOpaque>
RM_FUNCTION Hit trace_on(Pending* entries, const Geometry& geometry, const Ray& ray, float t_max,
                         const AnyHit& any_hit = {}, float time = 0) {
    const ArrayStack stack{entries};
    Traversal<query, levels> traversal;
    traversal.start(geometry, ray, t_max, time);
    while (traversal.is_busy()) {
        if (traversal.has_node()) traversal.visit_node(geometry, stack);
        while (traversal.has_triangle()) traversal.visit_triangle(geometry, any_hit);
        traversal.resume(geometry, stack, [&ray] { return ray; });
        if (traversal.has_instance()) traversal.enter_instance(geometry, stack, ray);
    }
    return traversal.hit();
}

template <Query query, Levels levels = Levels::two, class AnyHit = AllOpaque>
RM_FUNCTION Hit trace(const Geometry& geometry, const Ray& ray, float t_max,
                      const AnyHit& any_hit = {}, float time = 0) {
    Pending stack[kStackCapacity];
    return trace_on<query, levels>(stack, geometry, ray, t_max, any_hit, time);
}

}  // namespace raymill
