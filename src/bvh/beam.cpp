#include "bvh/beam.h"

#include <optional>
#include <utility>

#include "bvh/placed_bounds.h"

namespace raymill {
namespace {

constexpr std::size_t kMostCandidates = 64;
constexpr int kMostBeamNodes = 128;

// Widening a box by this share of its coordinates covers the rounding of each ray's own tests.
constexpr float kBeamPadding = 64 * kRoundoff;

// The vectors that differ from `center` by at most `radius` on each axis.
struct Interval {
    Vec3 center, radius;

    Interval transformed(const Mat3& m) const {
        return {m * center,
                absolute(m) * (radius + splat(largest(absolute(center)) * kBeamPadding))};
    }
};

Interval interval_of(std::span<const Ray> rays, Vec3 Ray::*member) {
    Vec3 low = rays[0].*member;
    Vec3 high = low;
    for (const Ray& ray : rays) {
        low = minimum(low, ray.*member);
        high = maximum(high, ray.*member);
    }
    const Vec3 center = (low + high) * 0.5f;
    return {center, (high - low) * 0.5f + absolute(center) * kBeamPadding};
}

struct RayIntervals {
    Interval origins, directions;

    // Returns a distance before which no ray enters the box, or nothing if all rays miss it.
    std::optional<float> entry_into(const Box& box) const {
        double entry = 0;
        double exit = Box::kInfinity;
        const auto require = [&](double rate, double least) {  // t * rate >= least
            if (rate > 0) {
                entry = std::max(entry, least / rate);
            } else if (least > 0) {
                exit = -1;
            } else if (rate < 0) {
                exit = std::min(exit, least / rate);
            }
        };
        for (uint32_t axis = 0; axis < 3; ++axis) {
            const double origin = component(origins.center, axis);
            const double margin = component(origins.radius, axis) + kBeamPadding * box.size()[axis];
            const double direction = component(directions.center, axis);
            const double spread = component(directions.radius, axis);
            require(direction + spread, box.low[axis] - origin - margin);
            require(spread - direction, origin - box.high[axis] - margin);
        }
        return entry <= exit ? std::optional(static_cast<float>(entry)) : std::nullopt;
    }
};

// Calls `visit` with each item that the rays may hit, and its distance. Returns false as soon as
// `visit` does, or the budget of nodes runs out.
template <class Visit>
bool for_each_item(const Node* nodes, const Node& node, const RayIntervals& rays, int& budget,
                   const Visit& visit) {
    if (--budget < 0) return false;
    uint32_t next_node = node.first_node;
    uint32_t next_item = node.first_item;
    for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        if ((node.contents & slot_bits(slot)) == 0) continue;
        const std::optional<float> distance = rays.entry_into(child_box(node, slot));
        const uint32_t items = count_bits(node.contents >> 2 * slot & 3);
        const uint32_t first =
            items > 0 ? std::exchange(next_item, next_item + items) : next_node++;
        if (!distance) continue;
        if (items == 0 && !for_each_item(nodes, nodes[first], rays, budget, visit)) return false;
        for (uint32_t item = first; item < first + items; ++item) {
            if (!visit(item, *distance)) return false;
        }
    }
    return true;
}

}  // namespace

bool Beam::gather(const Geometry& geometry, std::span<const Ray> rays) {
    candidates_.clear();
    if (geometry.instance_count == 0) return true;
    const RayIntervals world{interval_of(rays, &Ray::origin), interval_of(rays, &Ray::direction)};
    int budget = kMostBeamNodes;
    const auto visit_instance = [&](uint32_t instance, float /*distance*/) {
        const InstanceEntry& entry = geometry.instances[instance].entry;
        const Interval origins{world.origins.center - entry.position, world.origins.radius};
        const RayIntervals own{origins.transformed(entry.world_to_mesh),
                               world.directions.transformed(entry.world_to_mesh)};
        return for_each_item(entry.nodes, entry.nodes[0], own, budget,
                             [&](uint32_t triangle, float distance) {
                                 candidates_.push_back({distance, instance, triangle});
                                 return candidates_.size() <= kMostCandidates;
                             });
    };
    if (!for_each_item(geometry.top_nodes, geometry.top_nodes[0], world, budget, visit_instance))
        return false;
    std::ranges::sort(candidates_, {}, &Candidate::distance);
    return true;
}

}  // namespace raymill
