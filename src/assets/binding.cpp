#include "assets/binding.h"

#include <map>
#include <numeric>
#include <span>

#include "assets/bake.h"

namespace raymill {
namespace {

// The reference is the animation's first pose. A node that starts out shrunk to nothing gets its
// largest size there, since its normals would otherwise be lost.
void take_reference_pose(const AssetAnimation& animation, std::vector<AssetNode>& nodes) {
    apply_animation(animation, 0, nodes);
    for (const AnimationChannel& channel : animation.channels) {
        if (channel.path != AnimationChannel::Path::scale) continue;
        const AnimationSampler& sampler = animation.samplers[channel.sampler];
        const bool is_cubic =
            sampler.interpolation == AnimationSampler::Interpolation::cubic_spline;
        Double3 fullest = nodes[channel.node].scale;
        const auto volume = [](Double3 scale) { return std::abs(scale.x * scale.y * scale.z); };
        for (std::size_t key = 0; key < sampler.seconds.size(); ++key)
            fullest = std::max(fullest, sampler.values.vector(is_cubic ? 3 * key + 1 : key),
                               [&](Double3 a, Double3 b) { return volume(a) < volume(b); });
        if (volume(nodes[channel.node].scale) < 1e-3 * volume(fullest))
            nodes[channel.node].scale = fullest;
    }
}

bool changes_shape(const MorphedAttribute& morph) {
    using Kind = MorphedAttribute::Kind;
    return morph.kind == Kind::position || morph.kind == Kind::normal ||
           morph.kind == Kind::tangent;
}

class Binder {
  public:
    Binder(const Asset& asset, Binding& binding)
        : asset_(asset), binding_(binding), is_animated_(asset.nodes.size()) {
        for (const MeshDeformer& deformer : asset.deformers) deformers_[deformer.mesh] = &deformer;
        for (const AnimationChannel& channel : binding.skeleton.animation.channels) {
            if (channel.path != AnimationChannel::Path::morph_weights)
                is_animated_[channel.node] = true;
        }
    }

    void add(const Placement& placement) {
        const auto found = deformers_.find(placement.mesh);
        const MeshDeformer* deformer = found != deformers_.end() ? found->second : nullptr;
        const bool is_skinned = deformer != nullptr && deformer->skin;
        const std::uint32_t first_joint =
            is_skinned ? add_skin(deformer->skin.value(), placement.transform)
                       : add_joint({placement.node, placement.transform, {}});
        const std::uint32_t group =
            is_skinned ? static_cast<std::uint32_t>(asset_.nodes.size()) + 1 + first_joint
                       : group_of(placement.node);
        const std::vector<std::uint32_t> targets =
            deformer != nullptr ? add_targets(*deformer) : std::vector<std::uint32_t>();
        const std::vector<Double3>& positions = asset_.meshes[placement.mesh].positions;
        for (std::size_t i = 0; i < positions.size(); ++i) {
            start_vertex(positions[i], group);
            add_influences(is_skinned ? deformer : nullptr, i, first_joint);
            if (deformer != nullptr) add_offsets(*deformer, i, targets);
        }
    }

    void start_vertex(Double3 position, std::uint32_t group) {
        check_count(binding_.offsets.size(), kMaxVertices, "morphed vertices in all targets");
        binding_.vertices.push_back({position,
                                     static_cast<std::uint32_t>(binding_.influences.size()),
                                     static_cast<std::uint32_t>(binding_.offsets.size()), group});
    }

  private:
    std::uint32_t add_joint(const Skeleton::Joint& joint) {
        binding_.skeleton.joints.push_back(joint);
        return static_cast<std::uint32_t>(binding_.skeleton.joints.size() - 1);
    }

    // Returns the skin's first joint. Its meshes share the joints.
    std::uint32_t add_skin(std::uint32_t index, const Affine& after) {
        const auto first = static_cast<std::uint32_t>(binding_.skeleton.joints.size());
        if (after == Affine{} && !skins_.try_emplace(index, first).second) return skins_[index];
        const Skin& skin = asset_.skins[index];
        for (std::size_t i = 0; i < skin.joints.size(); ++i)
            add_joint(
                {skin.joints[i],
                 skin.inverse_bind_matrices.empty() ? Affine{} : skin.inverse_bind_matrices[i],
                 after});
        return first;
    }

    std::uint32_t group_of(std::optional<std::uint32_t> node) const {
        while (node && !is_animated_[*node]) node = asset_.nodes[*node].parent;
        return node ? *node + 1 : 0;
    }

    std::vector<std::uint32_t> add_targets(const MeshDeformer& deformer) {
        std::size_t count = 0;
        for (const MorphedAttribute& morph : deformer.morphs)
            count = std::max(count, morph.displacements.size());
        std::vector<std::uint32_t> targets;
        for (std::uint32_t i = 0; i < count; ++i) {
            targets.push_back(static_cast<std::uint32_t>(binding_.skeleton.targets.size()));
            binding_.skeleton.targets.push_back({deformer.node, i});
        }
        return targets;
    }

    // A vertex without weights follows the first joint.
    void add_influences(const MeshDeformer* skinned, std::size_t vertex,
                        std::uint32_t first_joint) {
        const std::span sets = skinned != nullptr ? std::span(skinned->joint_sets)
                                                  : std::span<const std::vector<JointWeights>>();
        double total = 0;
        for (const std::vector<JointWeights>& set : sets)
            total = std::accumulate(set[vertex].weights.begin(), set[vertex].weights.end(), total);
        if (!(total > 0 && std::isfinite(total)))
            return binding_.influences.push_back({first_joint, 1});
        for (const std::vector<JointWeights>& set : sets) {
            const auto& [joints, weights] = set[vertex];
            for (std::size_t k = 0; k < weights.size(); ++k) {
                if (weights[k] > 0)
                    binding_.influences.push_back(
                        {first_joint + joints[k], static_cast<float>(weights[k] / total)});
            }
        }
    }

    void add_offsets(const MeshDeformer& deformer, std::size_t vertex,
                     const std::vector<std::uint32_t>& targets) {
        for (std::size_t i = 0; i < targets.size(); ++i) {
            std::array<Vec3, 3> parts{};  // in the order of MorphedAttribute::Kind
            float size = 0;
            for (const MorphedAttribute& morph : deformer.morphs) {
                if (!changes_shape(morph) || i >= morph.displacements.size()) continue;
                const NumberTable& table = morph.displacements[i];
                if (table.rows() == 0 || table.columns < 3) continue;
                const Float4 own = to_float4(table.vector(vertex), 0);
                Vec3& part =
                    parts.at(static_cast<std::size_t>(morph.kind)) = {own[0], own[1], own[2]};
                size += sum(absolute(part));
            }
            if (size > 0 && std::isfinite(size))
                binding_.offsets.push_back({{parts[0], parts[1], parts[2]}, targets[i]});
        }
    }

    const Asset& asset_;
    Binding& binding_;
    std::vector<bool> is_animated_;                           // for each node
    std::map<std::uint32_t, const MeshDeformer*> deformers_;  // by mesh
    std::map<std::uint32_t, std::uint32_t> skins_;            // Each has its first joint here.
};

void give_placements_own_meshes(Asset& asset) {
    std::vector<Mesh> meshes;
    std::uint32_t first = 0;
    for (Placement& placement : asset.placements) {
        Mesh& mesh = meshes.emplace_back(asset.meshes[placement.mesh]);
        placement.mesh = static_cast<std::uint32_t>(meshes.size() - 1);
        mesh.sources.resize(mesh.positions.size());
        std::iota(mesh.sources.begin(), mesh.sources.end(), first);
        first += static_cast<std::uint32_t>(mesh.sources.size());
    }
    asset.meshes = std::move(meshes);
}

}  // namespace

Binding bind_to_animation(Asset& asset, std::size_t animation) {
    std::uint64_t vertices = 0;
    for (const Placement& placement : asset.placements)
        vertices += asset.meshes[placement.mesh].positions.size();
    check_count(vertices, kMaxVertices, "vertices to animate");
    check_count(asset.triangle_count(), kMaxTriangles, "triangles to animate");

    Binding binding{{asset.nodes, std::move(asset.animations[animation])}};
    Skeleton& skeleton = binding.skeleton;
    for (AssetNode& node : skeleton.nodes) node.name.clear();  // Each pose copies the nodes.
    Binder binder(asset, binding);
    for (const Placement& placement : asset.placements) binder.add(placement);
    binder.start_vertex({}, 0);
    for (std::size_t i = 0; i < asset.light_nodes.size(); ++i)
        skeleton.lights.push_back({asset.light_nodes[i], asset.lights[i].pose, {}});

    take_reference_pose(skeleton.animation, asset.nodes);
    binding.reference = skeleton.pose_of(asset.nodes);
    for (MeshDeformer& deformer : asset.deformers) std::erase_if(deformer.morphs, changes_shape);
    asset = bake_pose(std::move(asset));
    give_placements_own_meshes(asset);
    return binding;
}

}  // namespace raymill
