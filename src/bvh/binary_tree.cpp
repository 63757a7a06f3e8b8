#include "bvh/binary_tree.h"

#include <algorithm>
#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "base/parallel.h"

namespace raymill {
namespace {

struct Item {
    Bounds bounds;
    uint32_t index;
};

// Maps centres to bins, on all three axes.
template <uint32_t bins>
struct Binning {
    Vec3 low;
    Vec3 scale;

    explicit Binning(const Bounds& centers) : low(centers.low), scale() {
        const Vec3 size = maximum(centers.high - centers.low, splat(1e-30f));
        scale = {bins / size.x, bins / size.y, bins / size.z};
    }

    std::array<uint32_t, 3> of(const Item& item) const {
        const Vec3 at = minimum((item.bounds.center() - low) * scale, splat(bins - 1));
        return {static_cast<uint32_t>(at.x), static_cast<uint32_t>(at.y),
                static_cast<uint32_t>(at.z)};
    }
};

// Partitions the items at the plane of lowest SAH cost. Returns the size of the first part, or 0 if
// all centres coincide.
template <uint32_t bins>
std::size_t split_by_area(std::span<Item> items, const Bounds& centers) {
    struct Bin {
        Bounds bounds;
        float count = 0;

        void add(const Bin& other) {
            bounds.add(other.bounds);
            count += other.count;
        }
    };
    const Binning<bins> binning(centers);
    std::array<std::array<Bounds, bins>, 3> bounds;
    std::array<std::array<uint32_t, bins>, 3> counts{};
    for (const Item& item : items) {
        const std::array<uint32_t, 3> bin = binning.of(item);
        for (uint32_t axis = 0; axis < 3; ++axis) {
            bounds[axis][bin[axis]].add(item.bounds);
            ++counts[axis][bin[axis]];
        }
    }

    float best_cost = kFarthest;
    uint32_t best_axis = 0;
    uint32_t best_bin = 0;
    for (uint32_t axis = 0; axis < 3; ++axis) {
        const auto bin = [&](uint32_t i) {
            return Bin{bounds[axis][i], static_cast<float>(counts[axis][i])};
        };
        std::array<float, bins> cost_from{};
        Bin side;
        for (uint32_t i = bins - 1; i > 0; --i) {
            side.add(bin(i));
            cost_from[i] = side.count > 0 ? side.count * side.bounds.half_area() : kFarthest;
        }
        side = {};
        for (uint32_t i = 1; i < bins; ++i) {
            side.add(bin(i - 1));  // `side` is never empty, since bin 0 holds the lowest centre.
            const float cost = side.count * side.bounds.half_area() + cost_from[i];
            if (cost < best_cost)
                std::tie(best_cost, best_axis, best_bin) = std::tuple(cost, axis, i);
        }
    }
    const auto comes_first = [&](const Item& item) {
        return binning.of(item)[best_axis] < best_bin;
    };
    return static_cast<std::size_t>(std::partition(items.begin(), items.end(), comes_first) -
                                    items.begin());
}

std::size_t split_in_half(std::span<Item> items, const Bounds& centers) {
    const Vec3 size = centers.high - centers.low;
    const uint32_t axis = size.x == largest(size) ? 0 : (size.y == largest(size) ? 1 : 2);
    const auto key = [axis](const Item& item) {
        return std::pair(component(item.bounds.center(), axis), item.index);
    };
    std::nth_element(items.begin(), items.begin() + std::ssize(items) / 2, items.end(),
                     [&](const Item& a, const Item& b) { return key(a) < key(b); });
    return items.size() / 2;
}

struct Subtree {
    std::span<Item> items;
    uint32_t root = 0;
    uint32_t depth_left = 0;
};

// Fills in the subtree's root and returns its two children, which have no items if the root is a
// leaf.
std::array<Subtree, 2> divide(BinaryTree& tree, const Subtree& subtree) {
    const std::span<Item> items = subtree.items;
    Bounds bounds;
    Bounds centers;
    for (const Item& item : items) {
        bounds.add(item.bounds);
        centers.add(item.bounds.center());
    }
    tree.nodes[subtree.root] = {bounds, static_cast<uint32_t>(items.size()), items[0].index};
    if (items.size() == 1) return {};

    // An uneven split is allowed only while median splits could still finish within the depth
    // limit.
    std::size_t first = 0;
    if (items.size() > 2 && std::cmp_less(std::bit_width(items.size() - 1), subtree.depth_left)) {
        first = items.size() > 16 ? split_by_area<32>(items, centers)
                                  : split_by_area<8>(items, centers);
    }
    if (first == 0) first = split_in_half(items, centers);
    return {Subtree{items.first(first), subtree.root + 1, subtree.depth_left - 1},
            Subtree{items.subspan(first), subtree.root + 2 * static_cast<uint32_t>(first),
                    subtree.depth_left - 1}};
}

void build_subtree(BinaryTree& tree, const Subtree& subtree) {
    for (const Subtree& child : divide(tree, subtree)) {
        if (!child.items.empty()) build_subtree(tree, child);
    }
}

}  // namespace

BinaryTree build_binary_tree(std::span<const Bounds> items, uint32_t max_depth) {
    std::vector<Item> all(items.size());
    for (uint32_t i = 0; i < items.size(); ++i) all[i] = {items[i], i};
    BinaryTree tree{std::vector<BinaryTree::Node>(2 * items.size() - 1)};

    // Large subtrees are split one level at a time, until the pieces are small enough to build in
    // parallel.
    const std::size_t small = std::max<std::size_t>(4096, items.size() / 128);
    std::vector<Subtree> large;
    std::vector<Subtree> pieces;
    const auto sort_in = [&](const Subtree& subtree) {
        (subtree.items.size() > small ? large : pieces).push_back(subtree);
    };
    sort_in({all, 0, max_depth});
    while (!large.empty()) {
        std::vector<std::array<Subtree, 2>> children(large.size());
        parallel_for(large.size(), [&](std::size_t i) { children[i] = divide(tree, large[i]); });
        large.clear();
        for (const auto& pair : children) std::for_each(pair.begin(), pair.end(), sort_in);
    }
    parallel_for(pieces.size(), [&](std::size_t i) { build_subtree(tree, pieces[i]); });
    return tree;
}

}  // namespace raymill
