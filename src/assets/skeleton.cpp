#include "assets/skeleton.h"

#include "base/quaternion.h"

namespace raymill {
namespace {

// A file's times are floats, so a time that is this near to one, as a share of it, has reached it.
constexpr double kTimeRounding = 2e-7;

// This follows appendix C of the glTF 2.0 specification.
std::vector<double> value_at(const AnimationSampler& sampler, double seconds, bool is_rotation) {
    using Interpolation = AnimationSampler::Interpolation;
    const std::vector<double>& times = sampler.seconds;
    const NumberTable& table = sampler.values;
    const bool is_cubic = sampler.interpolation == Interpolation::cubic_spline;
    const auto value_of = [&](std::size_t key) { return table.row(is_cubic ? 3 * key + 1 : key); };
    const auto next = static_cast<std::size_t>(
        std::ranges::upper_bound(times, seconds * (1 + kTimeRounding)) - times.begin());
    const double* a = value_of(next == 0 ? 0 : next - 1);
    std::vector<double> value(a, a + table.columns);
    if (next == 0 || next == times.size() || sampler.interpolation == Interpolation::step)
        return value;

    const double* b = value_of(next);
    const double span = times[next] - times[next - 1];
    const double t = std::max((seconds - times[next - 1]) / span, 0.0);
    if (is_rotation && !is_cubic) {
        const Quaternion turned = slerp({a[0], a[1], a[2], a[3]}, {b[0], b[1], b[2], b[3]}, t);
        if (std::isfinite(turned[0])) value.assign(turned.begin(), turned.end());
        return value;
    }
    for (std::size_t i = 0; i < value.size(); ++i) {
        value[i] += (b[i] - a[i]) * (is_cubic ? t * t * (3 - 2 * t) : t);
        if (!is_cubic) continue;
        const double leaving = table.row(3 * next - 1)[i];
        const double arriving = table.row(3 * next)[i];
        value[i] += span * t * (1 - t) * ((1 - t) * leaving - t * arriving);
    }
    return value;
}

}  // namespace

double duration_of(const AssetAnimation& animation) {
    double duration = 0;
    for (const AnimationSampler& sampler : animation.samplers)
        duration = std::max(duration, sampler.seconds.back());
    return duration;
}

void apply_animation(const AssetAnimation& animation, double seconds,
                     std::vector<AssetNode>& nodes) {
    using Path = AnimationChannel::Path;
    for (const AnimationChannel& channel : animation.channels) {
        AssetNode& node = nodes[channel.node];
        std::vector<double> v =
            value_at(animation.samplers[channel.sampler], seconds, channel.path == Path::rotation);
        switch (channel.path) {
            case Path::translation:
                node.translation = {v[0], v[1], v[2]};
                break;
            case Path::rotation:
                node.rotation = {v[0], v[1], v[2], v[3]};
                break;
            case Path::scale:
                node.scale = {v[0], v[1], v[2]};
                break;
            case Path::morph_weights:
                node.morph_weights = std::move(v);
                break;
        }
    }
}

Skeleton::Pose Skeleton::pose_of(const std::vector<AssetNode>& posed) const {
    const std::vector<Affine> to_file = nodes_to_file(posed);
    const auto matrix_of = [&](const Joint& joint) {
        return joint.after * (joint.node ? to_file[*joint.node] * joint.bind : joint.bind);
    };
    Pose pose;
    std::ranges::transform(joints, std::back_inserter(pose.joints), matrix_of);
    std::ranges::transform(lights, std::back_inserter(pose.lights), matrix_of);
    for (const Target& target : targets) {
        const std::vector<double>& weights = posed[target.node].morph_weights;
        pose.weights.push_back(target.index < weights.size() ? weights[target.index] : 0);
    }
    return pose;
}

Skeleton::Pose Skeleton::pose_at(double seconds) const {
    const double duration = duration_of(animation);
    const double loops = duration > 0 ? std::floor(seconds / duration * (1 + kTimeRounding)) : 0;
    std::vector<AssetNode> posed = nodes;
    apply_animation(animation, std::max(seconds - loops * duration, 0.0), posed);
    return pose_of(posed);
}

}  // namespace raymill
