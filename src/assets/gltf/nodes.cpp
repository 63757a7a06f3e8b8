#include "assets/gltf/nodes.h"

#include <fmt/core.h>

namespace raymill::gltf {
namespace {

Affine local_transform(const Value& node) {
    if (node["matrix"]) return from_columns(node["matrix"].numbers_or<16>({}).data());
    const auto t = node["translation"].numbers_or<3>({0, 0, 0});
    const auto s = node["scale"].numbers_or<3>({1, 1, 1});
    return compose({t[0], t[1], t[2]}, node["rotation"].numbers_or<4>({0, 0, 0, 1}),
                   {s[0], s[1], s[2]});
}

using Children = std::vector<std::vector<std::uint32_t>>;

// The roots and all below them, each once. There is no recursion, as a chain may be very long.
std::vector<std::uint32_t> descend(const std::vector<std::uint32_t>& roots,
                                   const Children& children) {
    std::vector<bool> seen(children.size());
    std::vector<std::uint32_t> order;
    const auto add = [&](const std::vector<std::uint32_t>& nodes) {
        for (const std::uint32_t node : nodes) {
            if (!seen[node]) order.push_back(node);
            seen[node] = true;
        }
    };
    add(roots);
    for (std::size_t done = 0; done < order.size();) add(children[order[done++]]);
    return order;
}

}  // namespace

Affine compose(Double3 translation, const std::array<double, 4>& rotation, Double3 scale) {
    const Double3 axis = {rotation[0], rotation[1], rotation[2]};
    const double norm = dot(axis, axis) + rotation[3] * rotation[3];
    const auto turn = [&](Double3 v) {
        return norm > 0 ? v + cross(axis, cross(axis, v) + v * rotation[3]) * (2 / norm) : v;
    };
    return {turn({scale.x, 0, 0}), turn({0, scale.y, 0}), turn({0, 0, scale.z}), translation};
}

Affine from_columns(const double* values) {
    const auto column = [&](int i) { return Double3{values[i], values[i + 1], values[i + 2]}; };
    return {column(0), column(4), column(8), column(12)};
}

NodeTree read_nodes(const Document& document) {
    const Value nodes = document["nodes"];
    const auto count = static_cast<std::uint32_t>(nodes.size());
    Children children(count);
    std::vector<std::optional<std::uint32_t>> parents(count);
    for (std::uint32_t i = 0; i < count; ++i) {
        for (const Value& reference : nodes.at(i)["children"].items()) {
            const std::uint32_t child = reference.index_in(nodes);
            if (parents[child]) {
                reference.fail(
                    fmt::format("gives node {} a second parent, or closes a cycle", child));
            }
            parents[child] = i;
            children[i].push_back(child);
        }
    }

    std::vector<std::uint32_t> roots;
    for (std::uint32_t i = 0; i < count; ++i) {
        if (!parents[i]) roots.push_back(i);
    }
    const std::vector<std::uint32_t> order = descend(roots, children);
    if (order.size() < count) nodes.fail("the hierarchy has a cycle");
    NodeTree tree{std::vector<Affine>(count), {}};
    for (const std::uint32_t i : order) {
        const Affine local = local_transform(nodes.at(i));
        tree.node_to_file[i] = parents[i] ? tree.node_to_file[*parents[i]] * local : local;
    }

    // A file that names no scene shows its first, and one without scenes all of its nodes.
    const Value scene =
        document["scene"] ? document.follow(document["scene"], "scenes") : document["scenes"].at(0);
    if (scene) {
        roots.clear();
        for (const Value& root : scene["nodes"].items()) roots.push_back(root.index_in(nodes));
    }
    tree.shown = descend(roots, children);
    return tree;
}

}  // namespace raymill::gltf
