#include "assets/rig.h"

namespace raymill {

Affine compose_trs(Double3 translation, const std::array<double, 4>& rotation, Double3 scale) {
    const Double3 axis = {rotation[0], rotation[1], rotation[2]};
    const double norm = dot(axis, axis) + rotation[3] * rotation[3];
    const auto turn = [&](Double3 v) {
        return norm > 0 ? v + cross(axis, cross(axis, v) + v * rotation[3]) * (2 / norm) : v;
    };
    return {turn({scale.x, 0, 0}), turn({0, scale.y, 0}), turn({0, 0, scale.z}), translation};
}

// This function does not recurse, because a chain of nodes may be very long.
std::vector<Affine> nodes_to_file(const std::vector<AssetNode>& nodes) {
    std::vector<Affine> transforms(nodes.size());
    std::vector<bool> visited(nodes.size());
    std::vector<std::uint32_t> chain;
    for (std::uint32_t i = 0; i < nodes.size(); ++i) {
        for (std::optional node = i; node && !visited[*node]; node = nodes[*node].parent) {
            visited[*node] = true;
            chain.push_back(*node);
        }
        for (; !chain.empty(); chain.pop_back()) {
            const AssetNode& node = nodes[chain.back()];
            const Affine local = node.node_to_parent();
            transforms[chain.back()] = node.parent ? transforms[*node.parent] * local : local;
        }
    }
    return transforms;
}

}  // namespace raymill
