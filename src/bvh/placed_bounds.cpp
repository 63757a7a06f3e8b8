#include "bvh/placed_bounds.h"

#include "bvh/convert.h"

namespace raymill {
namespace {

// The boxes of deeper levels cost more time than they save.
constexpr int kLevelsOpened = 3;

void add_children(std::span<const Node> nodes, const Node& node, const Affine& transform,
                  int levels, Box& all) {
    uint32_t next_node = node.first_node;
    for (uint32_t slot = 0; slot < kNodeWidth; ++slot) {
        if ((node.contents & slot_bits(slot)) == 0) continue;
        const Node* inner = (node.contents & 0x10000u << slot) != 0 ? &nodes[next_node++] : nullptr;
        const Box child = transform.around(child_box(node, slot));
        if (inner == nullptr || levels == 1) {
            all.add(child);
        } else if (largest(all.low - child.low) > 0 || largest(child.high - all.high) > 0) {
            add_children(nodes, *inner, transform, levels - 1, all);
        }
    }
}

bool lies_on_an_axis(Double3 v) { return (v.x != 0) + (v.y != 0) + (v.z != 0) == 1; }

}  // namespace

Box child_box(const Node& node, uint32_t slot) {
    const auto corner = [&](const auto& lines) {
        const auto along = [&](uint32_t axis) {
            return (lines[axis][slot / 4] >> 8 * (slot % 4) & 255) * double{cell_size(node, axis)};
        };
        return to_double(node.origin) + Double3{along(0), along(1), along(2)};
    };
    return {corner(node.low), corner(node.high)};
}

Box placed_bounds(std::span<const Node> nodes, const Box& bounds, const Affine& transform) {
    const Box loose = transform.around(bounds);
    if (std::ranges::all_of(std::array{transform.x, transform.y, transform.z}, lies_on_an_axis))
        return loose;
    Box tight;
    add_children(nodes, nodes[0], transform, kLevelsOpened, tight);

    // The children's boxes are rounded outwards, so they may reach beyond the mesh's own box.
    const auto within_loose = [&](Double3 p) {
        return Double3{std::clamp(p.x, loose.low.x, loose.high.x),
                       std::clamp(p.y, loose.low.y, loose.high.y),
                       std::clamp(p.z, loose.low.z, loose.high.z)};
    };
    return {within_loose(tight.low), within_loose(tight.high)};
}

}  // namespace raymill
