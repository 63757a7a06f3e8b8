#include "assets/gltf/animations.h"

#include <fmt/core.h>

#include "assets/gltf/accessor.h"
#include "base/error.h"
#include "base/text.h"

namespace raymill::gltf {
namespace {

using Interpolation = AnimationSampler::Interpolation;
using ChannelPath = AnimationChannel::Path;

// Many samplers may name one large accessor, so a small file could otherwise fill the memory.
constexpr std::uint64_t kMaxKeyframeNumbers = 200'000'000;

Interpolation interpolation_of(const Value& value) {
    const std::string name = value.text_or("LINEAR");
    if (name == "LINEAR") return Interpolation::linear;
    if (name == "STEP") return Interpolation::step;
    if (name == "CUBICSPLINE") return Interpolation::cubic_spline;
    value.fail(excerpt(name) + " is not a kind of interpolation");
}

// Returns nothing for a path that an extension defines, such as "pointer".
std::optional<ChannelPath> path_of(const Value& value) {
    const std::string name = value.text();
    if (name == "translation") return ChannelPath::translation;
    if (name == "rotation") return ChannelPath::rotation;
    if (name == "scale") return ChannelPath::scale;
    if (name == "weights") return ChannelPath::morph_weights;
    return std::nullopt;
}

class AnimationReader {
  public:
    AnimationReader(Document& document, Asset& asset) : document_(document), asset_(asset) {}

    void read_all() {
        warn_on_error("the animations", [&] {
            for (const Value& source : document_["animations"].items()) read_animation(source);
        });
    }

  private:
    template <class Read>
    void warn_on_error(const char* part, const Read& read) {
        try {
            read();
        } catch (const InputError& error) {
            asset_.warn(fmt::format("ignored {}: {}", part, error.what()));
        }
    }

    void read_animation(const Value& source) {
        AssetAnimation& animation = asset_.animations.emplace_back();
        sampler_indices_.clear();
        warn_on_error("an animation", [&] {
            animation.name = source["name"].label();
            for (const Value& channel : source["channels"].items()) {
                warn_on_error("an animation channel",
                              [&] { add_channel(channel, source["samplers"], animation); });
            }
        });
    }

    // The animation keeps only the samplers that its channels use, in the order of first use.
    void add_channel(const Value& channel, const Value& samplers, AssetAnimation& animation) {
        const Value target = channel["target"];
        const std::optional<ChannelPath> path = path_of(target["path"]);
        if (!path || !target["node"]) return;  // only an extension gives such a channel a meaning
        const std::uint32_t node = target["node"].index_in(document_["nodes"]);
        if (*path != ChannelPath::morph_weights && asset_.nodes[node].matrix)
            target["node"].fail("names a node that has a matrix, which cannot be animated");
        const std::size_t width = width_of(*path, target["node"]);
        const std::pair key{channel["sampler"].index_in(samplers), width};
        if (!sampler_indices_.contains(key)) {
            animation.samplers.push_back(read_sampler(samplers.at(key.first), width));
            sampler_indices_.emplace(key, animation.samplers.size() - 1);
        }
        animation.channels.push_back({node, *path, sampler_indices_[key]});
    }

    // Returns how many numbers one value of the animated property has.
    std::size_t width_of(ChannelPath path, const Value& node_reference) const {
        if (path != ChannelPath::morph_weights) return path == ChannelPath::rotation ? 4 : 3;
        const Value mesh = document_.follow(node_reference, "nodes")["mesh"];
        std::size_t targets = 0;
        if (mesh) {
            for (const Value& primitive : document_.follow(mesh, "meshes")["primitives"].items())
                targets = std::max(targets, primitive["targets"].size());
        }
        if (targets == 0) node_reference.fail("names a node that has no morph targets");
        return targets;
    }

    NumberTable read_finite(const Value& reference) {
        NumberTable table = read_accessor(document_, reference, 1);
        if ((numbers_ += table.values.size()) > kMaxKeyframeNumbers)
            reference.fail(fmt::format("exceeds the limit of {} numbers in all animations",
                                       kMaxKeyframeNumbers));
        if (!std::ranges::all_of(table.values, [](double x) { return std::isfinite(x); }))
            reference.fail("has a number that is not finite");
        return table;
    }

    AnimationSampler read_sampler(const Value& source, std::size_t width) {
        const Interpolation interpolation = interpolation_of(source["interpolation"]);
        NumberTable times = read_finite(source["input"]);
        if (times.columns != 1 || times.values.empty())
            source["input"].fail("must be a list of one or more times");
        // The specification forbids equal times too, but exporters write them for a sudden jump.
        if (!std::ranges::is_sorted(times.values))
            source["input"].fail("has times that run backwards");

        NumberTable values = read_finite(source["output"]);
        const std::size_t rows =
            times.rows() * (interpolation == Interpolation::cubic_spline ? 3 : 1);
        if (values.values.size() != rows * width) {
            source["output"].fail(fmt::format("has {} numbers, but its keyframes need {}",
                                              values.values.size(), rows * width));
        }
        values.columns = width;
        return {interpolation, std::move(times.values), std::move(values)};
    }

    Document& document_;
    Asset& asset_;

    // For the current animation, this maps a sampler's index in the file and the width of its
    // values to its index in the asset.
    std::map<std::pair<std::uint32_t, std::size_t>, std::uint32_t> sampler_indices_;
    std::uint64_t numbers_ = 0;
};

}  // namespace

void read_animations(Document& document, Asset& asset) {
    AnimationReader(document, asset).read_all();
}

}  // namespace raymill::gltf
