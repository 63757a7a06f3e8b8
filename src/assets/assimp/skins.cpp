#include "assets/assimp/skins.h"

#include <span>

#include "assets/assimp/library.h"
#include "base/text.h"

namespace raymill::assimp {

SkinConverter::SkinConverter(Asset& asset) : asset_(asset) {
    for (std::uint32_t i = 0; i < asset.nodes.size(); ++i) nodes_.emplace(asset.nodes[i].name, i);
}

std::optional<std::uint32_t> SkinConverter::find_joint(const std::string& name) {
    const auto [first, last] = nodes_.equal_range(name);
    if (first == last) {
        asset_.warn("ignored the joint " + excerpt(name) +
                    ", which is not in the file; export the skeleton with the mesh");
        return std::nullopt;
    }
    if (std::next(first) != last) {
        asset_.warn("several nodes have the name of the joint " + excerpt(name) +
                    ", so the first is used; if the pose looks wrong, give them different names");
    }
    return first->second;
}

// FBX may transform a node's geometry alone. Assimp makes parent nodes of that transform, and
// leaves it out of the bind matrices.
Affine SkinConverter::geometric_transform(std::uint32_t node) const {
    const std::string prefix = asset_.nodes[node].name + "_$AssimpFbx$_Geometric";
    Affine transform;
    for (auto above = asset_.nodes[node].parent; above; above = asset_.nodes[*above].parent) {
        const AssetNode& parent = asset_.nodes[*above];
        if (!parent.name.starts_with(prefix) || parent.name.ends_with("Inverse")) break;
        transform = parent.node_to_parent() * transform;
    }
    return transform;
}

// The first joint is the mesh's own node, which a vertex without weights then follows.
void SkinConverter::add(const aiMesh& source, std::uint32_t mesh, std::uint32_t node) {
    Skin skin{to_string(source.mName), {node}, {Affine{}}};
    MeshDeformer deformer{
        .mesh = mesh, .node = node, .skin = static_cast<std::uint32_t>(asset_.skins.size())};
    const Affine geometric = geometric_transform(node);
    std::vector<std::uint32_t> counts(source.mNumVertices);
    for (const aiBone* bone : std::span(source.mBones, source.mNumBones)) {
        const std::span weights(bone->mWeights, bone->mNumWeights);
        const auto joint = weights.empty() ? std::nullopt : find_joint(to_string(bone->mName));
        if (!joint) continue;
        for (const aiVertexWeight& weight : weights) {
            if (!(weight.mWeight > 0)) continue;
            if (weight.mVertexId >= source.mNumVertices)
                throw InputError("has a skin weight for a vertex that does not exist");
            const std::uint32_t slot = counts[weight.mVertexId]++;
            if (slot / 4 == deformer.joint_sets.size())
                deformer.joint_sets.emplace_back(source.mNumVertices);
            JointWeights& vertex = deformer.joint_sets[slot / 4][weight.mVertexId];
            vertex.joints[slot % 4] = static_cast<std::uint32_t>(skin.joints.size());
            vertex.weights[slot % 4] = weight.mWeight;
        }
        skin.joints.push_back(*joint);
        skin.inverse_bind_matrices.push_back(to_affine(bone->mOffsetMatrix) * geometric);
    }
    asset_.skins.push_back(std::move(skin));
    asset_.deformers.push_back(std::move(deformer));
}

}  // namespace raymill::assimp
