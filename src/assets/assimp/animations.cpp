#include "assets/assimp/animations.h"

#include <map>
#include <span>
#include <utility>

#include "assets/assimp/library.h"
#include "base/quaternion.h"
#include "base/text.h"

namespace raymill::assimp {
namespace {

// Assimp's documentation names this rate for a file that states none.
constexpr double kDefaultTicksPerSecond = 25;

// A blend shape holds whole values, and a morph target their differences from the mesh's.
MorphedAttribute morph_of(MorphedAttribute::Kind kind, const aiMesh& source, const aiVector3D* own,
                          aiVector3D* aiAnimMesh::*values) {
    const auto table_of = [&](const aiVector3D* vectors, bool is_difference) {
        NumberTable table{3, {}};
        for (unsigned i = 0; i < source.mNumVertices; ++i) {
            const Double3 v =
                to_double3(vectors[i]) - (is_difference ? to_double3(own[i]) : Double3{});
            table.values.insert(table.values.end(), {v.x, v.y, v.z});
        }
        return table;
    };
    MorphedAttribute morph{kind, table_of(own, false), {}};
    for (const aiAnimMesh* shape : std::span(source.mAnimMeshes, source.mNumAnimMeshes)) {
        const bool fits = shape->*values != nullptr && shape->mNumVertices == source.mNumVertices;
        morph.displacements.push_back(fits ? table_of(shape->*values, true) : NumberTable{});
    }
    return morph;
}

void split_matrix(AssetNode& node) {
    if (!node.matrix) return;
    const Affine matrix = std::exchange(node.matrix, std::nullopt).value();
    const Quaternion turn = rotation_of(matrix);
    node.translation = matrix.position;
    node.rotation = {turn[1], turn[2], turn[3], turn[0]};
    node.scale = scale_of(matrix);
}

class AnimationConverter {
  public:
    explicit AnimationConverter(Asset& asset) : asset_(asset) {
        // The root holds the file's axes and unit, so it never moves.
        for (std::uint32_t i = 1; i < asset.nodes.size(); ++i)
            nodes_.emplace(asset.nodes[i].name, i);
        for (const MeshDeformer& deformer : asset.deformers) {
            if (deformer.morphs.empty()) continue;
            std::size_t& count = shape_counts_[deformer.node];
            count = std::max(count, deformer.morphs[0].displacements.size());
        }
    }

    void add(const aiAnimation& source) {
        ticks_per_second_ =
            source.mTicksPerSecond > 0 ? source.mTicksPerSecond : kDefaultTicksPerSecond;
        asset_.animations.push_back({to_string(source.mName), {}, {}});
        for (const aiNodeAnim* channel : std::span(source.mChannels, source.mNumChannels))
            add_node_channel(*channel);
        for (const aiMeshMorphAnim* channel :
             std::span(source.mMorphMeshChannels, source.mNumMorphMeshChannels))
            add_morph_channel(*channel);
    }

  private:
    using Path = AnimationChannel::Path;

    void add_node_channel(const aiNodeAnim& channel) {
        const auto node = nodes_.find(to_string(channel.mNodeName));
        if (node == nodes_.end()) return;
        split_matrix(asset_.nodes[node->second]);
        const auto vector = [](const aiVectorKey& key) {
            return std::vector<double>{key.mValue.x, key.mValue.y, key.mValue.z};
        };
        const auto quaternion = [](const aiQuatKey& key) {
            return std::vector<double>{key.mValue.x, key.mValue.y, key.mValue.z, key.mValue.w};
        };
        add_keys(node->second, Path::translation,
                 std::span(channel.mPositionKeys, channel.mNumPositionKeys), vector);
        add_keys(node->second, Path::rotation,
                 std::span(channel.mRotationKeys, channel.mNumRotationKeys), quaternion);
        add_keys(node->second, Path::scale,
                 std::span(channel.mScalingKeys, channel.mNumScalingKeys), vector);
    }

    // In an FBX file, the channel's name is that of the node, a star and a number. Each key has
    // only the shapes that change at its time, so the others are interpolated between their own
    // keys.
    void add_morph_channel(const aiMeshMorphAnim& channel) {
        const std::string name = to_string(channel.mName);
        const auto node =
            nodes_.find(nodes_.contains(name) ? name : name.substr(0, name.rfind('*')));
        if (node == nodes_.end() || !shape_counts_.contains(node->second)) return;
        const std::span keys(channel.mKeys, channel.mNumKeys);
        std::vector<std::map<double, double>> curves(shape_counts_[node->second]);
        for (const aiMeshMorphKey& key : keys) {
            for (unsigned i = 0; i < key.mNumValuesAndWeights && std::isfinite(key.mTime); ++i) {
                if (key.mValues[i] < curves.size())
                    curves[key.mValues[i]][key.mTime] = key.mWeights[i];
            }
        }
        add_keys(node->second, Path::morph_weights, keys, [&](const aiMeshMorphKey& key) {
            std::vector<double> weights;
            for (const std::map<double, double>& curve : curves) {
                const auto after = curve.upper_bound(key.mTime);
                const auto before = after == curve.begin() ? after : std::prev(after);
                double& weight = weights.emplace_back(curve.empty() ? 0 : before->second);
                if (after != before && after != curve.end())
                    weight += (after->second - weight) * (key.mTime - before->first) /
                              (after->first - before->first);
            }
            return weights;
        });
    }

    template <class Key, class RowOf>
    void add_keys(std::uint32_t node, Path path, std::span<Key> keys, const RowOf& row_of) {
        if (keys.empty()) return;
        AnimationSampler sampler;
        for (const Key& key : keys) {
            const std::vector<double> row = row_of(key);
            sampler.seconds.push_back(key.mTime / ticks_per_second_);
            sampler.values.columns = row.size();
            sampler.values.values.insert(sampler.values.values.end(), row.begin(), row.end());
        }
        const auto is_finite = [](double x) { return std::isfinite(x); };
        if (!std::ranges::all_of(sampler.values.values, is_finite) ||
            !std::ranges::all_of(sampler.seconds, is_finite) ||
            !std::ranges::is_sorted(sampler.seconds))
            return asset_.warn("ignored an animation channel of " +
                               excerpt(asset_.nodes[node].name) +
                               ": its times run backwards, or a number is not finite");
        AssetAnimation& animation = asset_.animations.back();
        animation.channels.push_back(
            {node, path, static_cast<std::uint32_t>(animation.samplers.size())});
        animation.samplers.push_back(std::move(sampler));
    }

    Asset& asset_;
    std::map<std::string, std::uint32_t> nodes_;
    std::map<std::uint32_t, std::size_t> shape_counts_;  // by node
    double ticks_per_second_ = 1;
};

}  // namespace

void add_blend_shapes(const aiMesh& source, std::uint32_t mesh, std::uint32_t node, Asset& asset) {
    using Kind = MorphedAttribute::Kind;
    if (asset.deformers.empty() || asset.deformers.back().mesh != mesh)
        asset.deformers.push_back({.mesh = mesh, .node = node});
    std::vector<MorphedAttribute>& morphs = asset.deformers.back().morphs;
    morphs.push_back(morph_of(Kind::position, source, source.mVertices, &aiAnimMesh::mVertices));
    if (source.HasNormals())
        morphs.push_back(morph_of(Kind::normal, source, source.mNormals, &aiAnimMesh::mNormals));
}

void add_animations(const aiScene& scene, Asset& asset) {
    AnimationConverter converter(asset);
    for (const aiAnimation* source : std::span(scene.mAnimations, scene.mNumAnimations))
        converter.add(*source);
}

}  // namespace raymill::assimp
