#include "assets/gltf/nodes.h"

#include <fmt/core.h>

#include "assets/gltf/accessor.h"

namespace raymill::gltf {
namespace {

// Converts a 4 x 4 matrix in column-major order.
Affine from_columns(const double* values) {
    const auto column = [&](int i) { return Double3{values[i], values[i + 1], values[i + 2]}; };
    return {column(0), column(4), column(8), column(12)};
}

AssetNode read_node(const Value& source, std::optional<std::uint32_t> parent) {
    AssetNode node{.name = source["name"].label(), .parent = parent};
    if (source["matrix"]) {
        node.matrix = from_columns(source["matrix"].numbers_or<16>({}).data());
        return node;
    }
    const auto t = source["translation"].numbers_or<3>({0, 0, 0});
    const auto s = source["scale"].numbers_or<3>({1, 1, 1});
    node.translation = {t[0], t[1], t[2]};
    node.scale = {s[0], s[1], s[2]};
    node.rotation = source["rotation"].numbers_or<4>({0, 0, 0, 1});
    return node;
}

using Children = std::vector<std::vector<std::uint32_t>>;

// Lists the roots and their descendants, each once. This function does not recurse, because a chain
// of nodes may be very long.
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
    NodeTree tree{std::vector<AssetNode>(count), {}};
    for (const std::uint32_t i : order) tree.nodes[i] = read_node(nodes.at(i), parents[i]);

    // A file that names no scene shows its first scene. A file without scenes shows all nodes.
    const Value scene =
        document["scene"] ? document.follow(document["scene"], "scenes") : document["scenes"].at(0);
    if (scene) {
        roots.clear();
        for (const Value& root : scene["nodes"].items()) roots.push_back(root.index_in(nodes));
    }
    tree.shown = descend(roots, children);
    return tree;
}

Skin read_skin(Document& document, const Value& source) {
    Skin skin{.name = source["name"].label()};
    for (const Value& joint : source["joints"].items())
        skin.joints.push_back(joint.index_in(document["nodes"]));
    if (const Value reference = source["inverseBindMatrices"]) {
        const NumberTable inverses = read_accessor(document, reference, 16);
        if (inverses.rows() < skin.joints.size()) reference.fail("has fewer matrices than joints");
        for (std::size_t i = 0; i < skin.joints.size(); ++i)
            skin.inverse_bind_matrices.push_back(from_columns(inverses.row(i)));
    }
    return skin;
}

}  // namespace raymill::gltf
