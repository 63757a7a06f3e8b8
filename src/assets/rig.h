// The parts of an asset that move its vertices: nodes, skins, morph targets and animations. They
// have the meaning that the glTF 2.0 specification gives them, in sections 3.5, 3.7 and 3.11.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "assets/number_table.h"

namespace raymill {

// Returns the transform that scales, then rotates by the quaternion (x, y, z, w), then translates.
Affine compose_trs(Double3 translation, const std::array<double, 4>& rotation, Double3 scale);

struct AssetNode {
    std::string name;
    std::optional<std::uint32_t> parent;

    Double3 translation;
    std::array<double, 4> rotation = {0, 0, 0, 1};  // a quaternion: x, y, z, w
    Double3 scale = {1, 1, 1};
    std::optional<Affine> matrix;  // if present, it replaces the translation, rotation and scale

    // These weights apply to the morph targets of the node's meshes. A missing weight is 0.
    std::vector<double> morph_weights;

    Affine node_to_parent() const {
        return matrix ? *matrix : compose_trs(translation, rotation, scale);
    }
};

// Returns each node's transform to the file's coordinates. The hierarchy must have no cycle.
std::vector<Affine> nodes_to_file(const std::vector<AssetNode>& nodes);

struct Skin {
    std::string name;
    std::vector<std::uint32_t> joints;  // indices of nodes

    // Each matrix takes the mesh's coordinates to a joint's. The list is empty if all of them are
    // the identity.
    std::vector<Affine> inverse_bind_matrices;
};

// Four of the joints that move one vertex. The weights are not normalised, and never negative.
struct JointWeights {
    std::array<std::uint32_t, 4> joints{};  // indices into Skin::joints
    std::array<double, 4> weights{};
};

// The morph targets of one vertex attribute. Every table has a row for each vertex.
struct MorphedAttribute {
    enum class Kind { position, normal, tangent, color, first_uv, second_uv };

    Kind kind = Kind::position;

    // A Mesh rounds some attributes to floats, so the sum starts from these unrounded values.
    NumberTable base;

    // There is an entry for each target. It has no rows if the target leaves this attribute alone,
    // or if nothing gives the target a weight.
    std::vector<NumberTable> displacements;
};

// Describes how one mesh deforms. Its morph targets apply first, and then its skin. Nodes that use
// a mesh's default morph weights share the mesh, and the first of them holds the weights for all.
struct MeshDeformer {
    std::uint32_t mesh = 0;
    std::uint32_t node = 0;  // the node that holds the morph weights
    std::vector<MorphedAttribute> morphs;
    std::optional<std::uint32_t> skin;
    std::vector<std::vector<JointWeights>> joint_sets;  // each set has an entry for each vertex
};

// The keyframes of one animated value.
struct AnimationSampler {
    enum class Interpolation { linear, step, cubic_spline };

    Interpolation interpolation = Interpolation::linear;
    std::vector<double> seconds;  // never empty, and never decreasing

    // There is a row for each keyframe. A cubic spline has three instead: the in-tangent, the value
    // and the out-tangent. A row of morph weights has a column for each target.
    NumberTable values;
};

struct AnimationChannel {
    enum class Path { translation, rotation, scale, morph_weights };

    std::uint32_t node = 0;
    Path path = Path::translation;
    std::uint32_t sampler = 0;  // an index into AssetAnimation::samplers
};

struct AssetAnimation {
    std::string name;
    std::vector<AnimationChannel> channels;
    std::vector<AnimationSampler> samplers;
};

}  // namespace raymill
