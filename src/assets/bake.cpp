#include "assets/bake.h"

namespace raymill {
namespace {

NumberTable blend_targets(MorphedAttribute morph, const std::vector<double>& weights) {
    NumberTable table = std::move(morph.base);
    for (std::size_t i = 0; i < std::min(weights.size(), morph.displacements.size()); ++i) {
        if (weights[i] == 0) continue;
        const NumberTable& shift = morph.displacements[i];
        for (std::size_t row = 0; row < shift.rows(); ++row) {
            for (std::size_t k = 0; k < std::min(shift.columns, table.columns); ++k)
                table.values[row * table.columns + k] += weights[i] * shift.row(row)[k];
        }
    }
    return table;
}

void store_attribute(Mesh& mesh, MorphedAttribute::Kind kind, const NumberTable& table) {
    const auto store_vectors = [&](std::vector<Double3>& values) {
        for (std::size_t i = 0; i < values.size(); ++i) values[i] = table.vector(i);
    };
    const auto store_floats = [&](std::vector<Float4>& values, std::size_t first,
                                  std::size_t count) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            for (std::size_t k = 0; k < std::min(count, table.columns); ++k)
                values[i][first + k] = static_cast<float>(table.row(i)[k]);
        }
    };
    using Kind = MorphedAttribute::Kind;
    switch (kind) {
        case Kind::position:
            return store_vectors(mesh.positions);
        case Kind::normal:
            return store_vectors(mesh.normals);
        case Kind::tangent:
            return store_floats(mesh.tangents, 0, 4);
        case Kind::color:
            return store_floats(mesh.colors, 0, 4);
        case Kind::first_uv:
            return store_floats(mesh.uvs, 0, 2);
        case Kind::second_uv:
            return store_floats(mesh.uvs, 2, 2);
    }
}

// Morphing may have changed which materials have a vertex colour that is less than opaque. Only
// glTF has morph targets, and each of its meshes has a single material.
void update_vertex_alpha(Asset& asset) {
    for (MaterialSpec& material : asset.materials) material.vertex_alpha = false;
    for (const Mesh& mesh : asset.meshes) {
        if (!mesh.materials.empty() && mesh.has_vertex_alpha())
            asset.materials[mesh.materials[0]].vertex_alpha = true;
    }
}

// Each matrix takes a vertex to the file's coordinates, as if only that joint moved it.
std::vector<Affine> joint_matrices(const Skin& skin, const std::vector<Affine>& node_to_file) {
    std::vector<Affine> matrices(skin.joints.size());
    for (std::size_t i = 0; i < matrices.size(); ++i) {
        matrices[i] = node_to_file[skin.joints[i]];
        if (!skin.inverse_bind_matrices.empty())
            matrices[i] = matrices[i] * skin.inverse_bind_matrices[i];
    }
    return matrices;
}

Affine add_weighted(const Affine& a, const Affine& b, double weight) {
    return {a.x + b.x * weight, a.y + b.y * weight, a.z + b.z * weight,
            a.position + b.position * weight};
}

// This is linear blend skinning. A vertex that has no weights follows the first joint.
void apply_skin(Mesh& mesh, const MeshDeformer& deformer, const std::vector<Affine>& joints) {
    const Affine zero{{}, {}, {}, {}};
    std::vector<bool> mirrored(mesh.positions.size());
    for (std::size_t vertex = 0; vertex < mesh.positions.size(); ++vertex) {
        Affine sum = zero;
        double total = 0;
        for (const std::vector<JointWeights>& set : deformer.joint_sets) {
            const auto& [indices, weights] = set[vertex];
            for (std::size_t k = 0; k < weights.size(); ++k) {
                if (weights[k] == 0) continue;
                sum = add_weighted(sum, joints[indices[k]], weights[k]);
                total += weights[k];
            }
        }
        const Affine blend = total > 0 ? add_weighted(zero, sum, 1 / total) : joints[0];
        mesh.transform_vertex(vertex, blend);
        mirrored[vertex] = blend.determinant() < 0;
    }
    for (Face& face : mesh.faces) {
        if (mirrored[face[0]]) std::swap(face[1], face[2]);
    }
}

}  // namespace

Asset bake_pose(Asset asset) {
    const std::vector<Affine> node_to_file = nodes_to_file(asset.nodes);
    bool colors_changed = false;
    for (MeshDeformer& deformer : asset.deformers) {
        Mesh& mesh = asset.meshes[deformer.mesh];
        for (MorphedAttribute& morph : deformer.morphs) {
            const MorphedAttribute::Kind kind = morph.kind;
            store_attribute(
                mesh, kind,
                blend_targets(std::move(morph), asset.nodes[deformer.node].morph_weights));
            colors_changed = colors_changed || kind == MorphedAttribute::Kind::color;
        }
        if (deformer.skin)
            apply_skin(mesh, deformer, joint_matrices(asset.skins[*deformer.skin], node_to_file));
    }
    if (colors_changed) update_vertex_alpha(asset);

    for (Placement& placement : asset.placements) {
        if (placement.node)
            placement.transform = node_to_file[*placement.node] * placement.transform;
        placement.node.reset();
    }
    for (std::size_t i = 0; i < asset.light_nodes.size(); ++i)
        asset.lights[i].pose = node_to_file[asset.light_nodes[i]] * asset.lights[i].pose;
    return {std::move(static_cast<AssetContents&>(asset)), std::move(asset.meshes),
            std::move(asset.placements)};
}

}  // namespace raymill
