// Plays one animation of an asset.
#pragma once

#include "assets/rig.h"

namespace raymill {

// Returns the time of the last keyframe.
double duration_of(const AssetAnimation& animation);

// Gives the nodes the values that the animation has at this time. It does not loop.
void apply_animation(const AssetAnimation& animation, double seconds,
                     std::vector<AssetNode>& nodes);

// What an asset's vertices and lights follow.
struct Skeleton {
    // It leads through `bind` to a node's coordinates, on to the file's, and then through `after`.
    struct Joint {
        std::optional<std::uint32_t> node;
        Affine bind, after;
    };

    // One of a node's morph weights.
    struct Target {
        std::uint32_t node, index;
    };

    struct Pose {
        std::vector<Affine> joints, lights;  // to the file's coordinates
        std::vector<double> weights;         // for each target
    };

    std::vector<AssetNode> nodes;
    AssetAnimation animation;
    std::vector<Joint> joints, lights;
    std::vector<Target> targets;

    Pose pose_of(const std::vector<AssetNode>& posed) const;

    // The animation loops.
    Pose pose_at(double seconds) const;
};

}  // namespace raymill
