// The tree is built again whenever a light or an object changes. So it splits at the middle of the
// longest axis, which takes a few passes over the lights, and not by the paper's heuristic.
#include "scene/light_tree.h"

#include "base/profile_range.h"

namespace raymill {
namespace {

// Beyond about this many leaves, several triangles share one.
constexpr std::size_t kLightTreeLeaves = 4096;

// The six faces of a box lie apart along this direction, by more than the gap.
constexpr Vec3 kSkewDirection{0.48f, 0.57f, 0.66f};
constexpr float kLeastFacingGap = 0.05f;

// Returns the cosine of a + b, or -1 if that is more than pi.
float cos_of_sum(float cos_a, float cos_b) {
    if (cos_a <= -cos_b) return -1;
    return cos_a * cos_b - safe_sqrt((1 - square(cos_a)) * (1 - square(cos_b)));
}

bool is_flat(const Light& light) { return light.kind != LightKind::point; }

// Returns the bounds of one light, as a node without its links.
LightNode bounds_of(const WeighedLight& weighed) {
    const Light& light = weighed.light;
    LightNode node{.low = light.position, .high = light.position, .axis = light.normal};
    double solid_angle = 0;  // the power for an intensity of 1
    if (is_flat(light)) {
        const Vec3 last = light.kind == LightKind::triangle ? Vec3{} : light.ab + light.ac;
        node.low += minimum(minimum(light.ab, light.ac), minimum(last, Vec3{}));
        node.high += maximum(maximum(light.ab, light.ac), maximum(last, Vec3{}));
        const Vec3 pad =
            splat(4 * kRoundoff * largest(maximum(absolute(node.low), absolute(node.high))));
        node.low = node.low - pad;
        node.high += pad;
        node.cos_spread = light.double_sided ? -1 : 1;
        solid_angle = light.double_sided ? 2 * kPi : kPi;
    } else if (light.cone_scale == 0) {
        node.cos_spread = -1;
        solid_angle = 4 * kPi;
    } else {
        node.cos_spread = -light.cone_offset / light.cone_scale;
        node.cos_falloff = 1;
        solid_angle = 2 * kPi * std::max(1 - node.cos_spread - 2 / (3 * light.cone_scale), 1e-7f);
    }
    node.intensity = static_cast<float>(std::clamp(weighed.power / solid_angle, 1e-30, 1e30));
    node.has_area_light = light.kind == LightKind::area;
    node.has_portal = light.kind == LightKind::portal;
    return node;
}

// `part_at` gives each of `count` nodes.
template <class PartAt>
LightNode union_of(std::size_t count, const PartAt& part_at) {
    LightNode all = part_at(0);
    Vec3 axes = all.axis;
    for (std::size_t i = 1; i < count; ++i) {
        const LightNode& part = part_at(i);
        all.low = minimum(all.low, part.low);
        all.high = maximum(all.high, part.high);
        all.intensity += part.intensity;
        all.cos_falloff = minimum(all.cos_falloff, part.cos_falloff);
        all.has_area_light |= part.has_area_light;
        all.has_portal |= part.has_portal;
        axes += part.axis;
    }
    if (count == 1) return all;
    if (dot(axes, axes) > 1e-6f) all.axis = normalize(axes);
    all.cos_spread = 1;
    for (std::size_t i = 0; i < count && all.cos_spread > -1; ++i) {
        const LightNode& part = part_at(i);
        const float apart = clamp(dot(all.axis, part.axis) - 2 * kRoundoff, -1, 1);
        all.cos_spread = minimum(all.cos_spread, cos_of_sum(apart, part.cos_spread));
    }
    return all;
}

class LightTreeBuilder {
  public:
    LightTreeBuilder(std::span<const WeighedLight> lights, double probability, LightTable& table,
                     const GeometryTable& geometry)
        : lights_(lights),
          probability_(probability),
          table_(table),
          geometry_(geometry),
          most_in_leaf_(1 + lights.size() / kLightTreeLeaves) {}

    void build() {
        std::vector<Item> items;
        items.reserve(lights_.size());
        bounds_.reserve(lights_.size());
        for (const WeighedLight& each : lights_) {
            const LightNode& own = bounds_.emplace_back(bounds_of(each));
            items.push_back({(own.low + own.high) * 0.5f, largest(own.high - own.low),
                             own.cos_spread > -1 ? dot(own.axis, kSkewDirection) : 0,
                             static_cast<uint32_t>(items.size())});
        }
        table_.emitter_leaves.resize(geometry_.emitter_slots);
        add_subtree(items, 0);
    }

  private:
    struct Item {
        Vec3 center;
        float size;
        float facing;  // of its axis along kSkewDirection, or 0 if it shines every way
        uint32_t light;
    };

    // Moves the items of the first child to the front, and returns their number.
    static std::size_t split(std::span<Item> items) {
        Vec3 low = items[0].center, high = low;
        float least = items[0].size, most = least;
        float lowest_facing = items[0].facing, highest_facing = lowest_facing;
        for (const Item& item : items) {
            low = minimum(low, item.center);
            high = maximum(high, item.center);
            least = minimum(least, item.size);
            most = maximum(most, item.size);
            lowest_facing = minimum(lowest_facing, item.facing);
            highest_facing = maximum(highest_facing, item.facing);
        }
        const auto split_by = [&](const auto& is_first) {
            const auto count = static_cast<std::size_t>(
                std::partition(items.begin(), items.end(), is_first) - items.begin());
            return count == 0 || count == items.size() ? items.size() / 2 : count;
        };
        const Vec3 extent = high - low;
        // A light that is as large as the whole group would spoil the boxes of the small ones.
        if (most > largest(extent) && least < most / 4)
            return split_by([&](const Item& item) { return item.size > most / 4; });
        // The faces of one lamp differ more in their direction than in their place.
        if (2 * most > largest(extent) && highest_facing - lowest_facing > kLeastFacingGap) {
            const float middle = (lowest_facing + highest_facing) / 2;
            return split_by([&](const Item& item) { return item.facing < middle; });
        }
        const uint32_t axis =
            extent.x == largest(extent) ? 0 : (extent.y == largest(extent) ? 1 : 2);
        const float middle = component(low + extent * 0.5f, axis);
        return split_by([&](const Item& item) { return component(item.center, axis) < middle; });
    }

    void add_subtree(std::span<Item> items, uint32_t parent) {
        std::vector<LightNode>& nodes = table_.nodes;
        const auto index = static_cast<uint32_t>(nodes.size());
        nodes.emplace_back();
        const auto is_triangle = [&](const Item& item) {
            return lights_[item.light].light.kind == LightKind::triangle;
        };
        LightNode node;
        if (items.size() == 1 ||
            (items.size() <= most_in_leaf_ && std::ranges::all_of(items, is_triangle))) {
            node = union_of(items.size(), [&](std::size_t i) -> const LightNode& {
                return bounds_[items[i].light];
            });
            node.first_light = static_cast<uint32_t>(table_.lights.size());
            node.light_count = items.size() & 0x3fffffffu;
            add_leaf_lights(items, index);
        } else {
            const std::size_t first_count = split(items);
            add_subtree(items.first(first_count), index);
            add_subtree(items.subspan(first_count), index);
            node = union_of(2, [&](std::size_t i) -> const LightNode& {
                return nodes[i == 0 ? index + 1 : nodes[index + 1].end];
            });
            node.light_count = 0;
        }
        node.end = static_cast<uint32_t>(nodes.size());
        node.parent = parent;
        nodes[index] = node;
    }

    void add_leaf_lights(std::span<const Item> items, uint32_t leaf) {
        double total = 0;
        for (const Item& item : items) total += lights_[item.light].power;
        double before = 0;
        const auto count = static_cast<uint32_t>(items.size());
        for (uint32_t i = 0; i < count; ++i) {
            const WeighedLight& weighed = lights_[items[i].light];
            table_.cdf.push_back(cdf_entry(i, count, before, total));
            before += weighed.power;
            Light& light = table_.lights.emplace_back(weighed.light);
            if (is_flat(light))
                light.density =
                    static_cast<float>(probability_ * weighed.power / total / light.area);
            if (light.kind != LightKind::triangle) continue;
            const uint32_t slot =
                geometry_.instances[light.instance].first_emitter + light.triangle;
            table_.emitter_densities[slot] = light.density;
            table_.emitter_leaves[slot] = leaf;
        }
    }

    std::span<const WeighedLight> lights_;
    double probability_;
    LightTable& table_;
    const GeometryTable& geometry_;
    std::size_t most_in_leaf_;
    std::vector<LightNode> bounds_;
};

}  // namespace

void add_light_tree(std::span<const WeighedLight> lights, double probability, LightTable& table,
                    const GeometryTable& geometry) {
    const ProfileRange range("build light tree");
    table.lights.reserve(table.lights.size() + lights.size());
    table.cdf.reserve(table.cdf.size() + lights.size());
    LightTreeBuilder(lights, probability, table, geometry).build();
}

}  // namespace raymill
