// Collapses a binary tree into the 8-wide tree of least cost, and compresses its nodes, following
// Ylitie, Karras and Laine (2017).
#include "bvh/bvh.h"

#include <algorithm>
#include <array>
#include <optional>

namespace raymill {
namespace {

// Finds, for each binary node and each n, the cheapest way to represent its subtree in at most n
// slots of a wide node.
class Collapse {
  public:
    Collapse(const BinaryTree& tree, float item_cost) : tree_(tree), plans_(tree.nodes.size()) {
        for (auto node = static_cast<uint32_t>(plans_.size()); node-- > 0;) plan(node, item_cost);
    }

    bool is_leaf(uint32_t node) const { return plans_[node].is_leaf; }

    // Returns the binary nodes that become the children of the wide node made from `node`.
    std::vector<uint32_t> children_of(uint32_t node) const {
        std::vector<uint32_t> children;
        gather(node, kNodeWidth, children);
        return children;
    }

  private:
    struct Plan {
        // Both arrays hold the result for n slots at index n - 1.
        std::array<float, kNodeWidth - 1> cost;
        std::array<uint8_t, kNodeWidth> left_slots;  // 0 if the node is not split
        bool is_leaf;
    };

    void plan(uint32_t node, float item_cost) {
        const uint32_t items = tree_.nodes[node].item_count;
        const float area = tree_.nodes[node].bounds.half_area();
        const float as_leaf = area * static_cast<float>(items) * item_cost;
        Plan& plan = plans_[node];
        if (items == 1) {
            plan.cost.fill(as_leaf);
            plan.is_leaf = true;
            return;
        }
        const Plan& left = plans_[BinaryTree::left(node)];
        const Plan& right = plans_[tree_.right(node)];
        std::array<float, kNodeWidth> opened{};
        for (uint32_t n = 2; n <= kNodeWidth; ++n) {
            for (uint32_t k = 1; k < n; ++k) {
                const float cost = left.cost[k - 1] + right.cost[n - k - 1];
                if (k > 1 && cost >= opened[n - 1]) continue;
                opened[n - 1] = cost;
                plan.left_slots[n - 1] = static_cast<uint8_t>(k);
            }
        }
        const float as_node = area + opened[kNodeWidth - 1];
        plan.is_leaf = items <= kMaxLeafItems && as_leaf <= as_node;
        plan.cost[0] = plan.is_leaf ? as_leaf : as_node;
        for (uint32_t n = 2; n < kNodeWidth; ++n) {
            plan.cost[n - 1] = std::min(plan.cost[0], opened[n - 1]);
            if (plan.cost[0] < opened[n - 1]) plan.left_slots[n - 1] = 0;
        }
    }

    void gather(uint32_t node, uint32_t slots, std::vector<uint32_t>& children) const {
        const uint32_t left_slots = plans_[node].left_slots[slots - 1];
        if (left_slots == 0) {
            children.push_back(node);
            return;
        }
        gather(BinaryTree::left(node), left_slots, children);
        gather(tree_.right(node), slots - left_slots, children);
    }

    const BinaryTree& tree_;
    std::vector<Plan> plans_;
};

using Slots = std::array<std::optional<uint32_t>, kNodeWidth>;

// Greedily assigns each child to the slot whose octant best matches the child's offset from the
// parent's centre.
Slots assign_slots(const BinaryTree& tree, uint32_t parent, const std::vector<uint32_t>& children) {
    const Vec3 middle = tree.nodes[parent].bounds.center();
    std::array<float, std::size_t{kNodeWidth} * kNodeWidth> scores{};  // by child, and then by slot
    const std::size_t count = children.size() * kNodeWidth;
    for (std::size_t i = 0; i < count; ++i) {
        const auto sign = [i](uint32_t bit) { return (i & bit) != 0 ? 1.0f : -1.0f; };
        scores[i] = dot(tree.nodes[children[i / kNodeWidth]].bounds.center() - middle,
                        {sign(1), sign(2), sign(4)});
    }
    Slots slots;
    for (std::size_t placed = 0; placed < children.size(); ++placed) {
        float most = -kFarthest;
        for (std::size_t i = 0; i < count; ++i) most = maximum(scores[i], most);
        const auto best = static_cast<std::size_t>(std::find(scores.begin(), scores.end(), most) -
                                                   scores.begin());
        const std::size_t child = best / kNodeWidth;
        const std::size_t slot = best % kNodeWidth;
        slots[slot] = children[child];
        for (std::size_t k = 0; k < kNodeWidth; ++k)
            scores[child * kNodeWidth + k] = scores[k * kNodeWidth + slot] = -kFarthest;
    }
    return slots;
}

void emit(const BinaryTree& tree, const Collapse& collapse, uint32_t source, std::size_t target,
          Bvh& bvh) {
    const Slots slots = assign_slots(tree, source, collapse.children_of(source));
    Node node = grid_over(tree.nodes[source].bounds);
    node.first_node = static_cast<uint32_t>(bvh.nodes.size());
    node.first_item = static_cast<uint32_t>(bvh.order.size());
    std::vector<uint32_t> inner;
    for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        if (!slots[slot]) continue;
        const uint32_t child = *slots[slot];
        put_child_box(node, slot, tree.nodes[child].bounds);
        if (!collapse.is_leaf(child)) {
            node.contents |= 0x10000u << slot;
            inner.push_back(child);
        } else if (tree.nodes[child].item_count == 1) {
            node.contents |= 1u << (2 * slot);
            bvh.order.push_back(tree.nodes[child].item);
        } else {
            node.contents |= 3u << (2 * slot);
            bvh.order.push_back(tree.nodes[BinaryTree::left(child)].item);
            bvh.order.push_back(tree.nodes[tree.right(child)].item);
        }
    }
    bvh.nodes[target] = node;
    bvh.nodes.resize(bvh.nodes.size() + inner.size());
    for (std::size_t i = 0; i < inner.size(); ++i) {
        emit(tree, collapse, inner[i], node.first_node + i, bvh);
    }
}

}  // namespace

Bvh build_bvh(std::span<const Bounds> items, float item_cost, uint32_t max_depth) {
    Bvh bvh;
    if (items.empty()) return bvh;
    const BinaryTree tree = build_binary_tree(items, max_depth);
    bvh.nodes.resize(1);
    emit(tree, Collapse(tree, item_cost), 0, 0, bvh);
    return bvh;
}

}  // namespace raymill
