#include "assets/invisible_faces.h"

namespace raymill {
namespace {

// A blended surface below this opacity changes an 8-bit image by two steps at most.
constexpr double kLeastVisibleOpacity = 0.01;

std::uint8_t greatest_value(const ByteImage& image, std::size_t channel) {
    std::uint8_t greatest = 0;
    for (std::size_t i = channel; i < image.values.size() && greatest < 255; i += 4)
        greatest = std::max(greatest, image.values[i]);
    return greatest;
}

}  // namespace

bool InvisibleSurface::is_revealed_by(const MaterialEdits& overrides,
                                      const AssetContents& asset) const {
    MaterialSpec spec = asset.materials[material];
    overrides.apply(spec);
    const std::optional<InputEdit>& edit =
        overrides.inputs[static_cast<std::size_t>(Property::opacity)];
    double opacity = spec[Property::opacity].factor.x;
    if (!edit || edit->keeps_texture) opacity *= greatest_map_value;
    if (spec.vertex_colors && spec.vertex_alpha) opacity *= greatest_vertex_alpha;
    return opacity >= spec.alpha_cutoff.value_or(kLeastVisibleOpacity);
}

InvisibleFaces::InvisibleFaces(const AssetContents& asset) {
    // The keys are an image and its channel.
    std::map<std::pair<std::uint32_t, std::uint8_t>, std::uint8_t> greatest;
    for (const MaterialSpec& material : asset.materials) {
        Thresholds& thresholds = thresholds_.emplace_back();
        if (const std::optional<TextureUse>& map = material[Property::opacity].texture) {
            const auto [entry, is_new] = greatest.try_emplace({map->image, map->channel});
            if (is_new) entry->second = greatest_value(*asset.images[map->image], map->channel);
            thresholds.greatest_map_value = entry->second / 255.0;
        }
        const double opacity = material[Property::opacity].factor.x * thresholds.greatest_map_value;
        const double least = material.alpha_cutoff.value_or(kLeastVisibleOpacity);
        if (material.vertex_colors && material.vertex_alpha && least > 0) thresholds.alone = least;
        if (opacity < least) {
            thresholds.with_material = Box::kInfinity;
        } else if (thresholds.alone > 0) {
            thresholds.with_material = least / opacity;
        }
    }
}

std::vector<bool> InvisibleFaces::find(const Mesh& mesh, Invisibility cause) {
    std::vector<bool> flags;
    if (std::ranges::all_of(thresholds_, [](const Thresholds& t) { return t.with_material == 0; }))
        return flags;
    for (std::size_t i = 0; i < mesh.faces.size(); ++i) {
        const Thresholds& thresholds = thresholds_[mesh.material_of(i)];
        if (thresholds.with_material == 0) continue;
        double alpha = 0;
        for (const std::uint32_t vertex : mesh.faces[i])
            alpha = std::max<double>(alpha, mesh.colors.empty() ? 1 : mesh.colors[vertex][3]);
        if (alpha >= thresholds.with_material ||
            (alpha < thresholds.alone) != (cause == Invisibility::clear_vertices))
            continue;
        flags.resize(mesh.faces.size());
        flags[i] = true;
        double& greatest = greatest_alphas_[{mesh.material_of(i), cause}];
        greatest = std::max(greatest, alpha);
    }
    return flags;
}

std::vector<InvisibleSurface> InvisibleFaces::surfaces() const {
    std::vector<InvisibleSurface> all;
    all.reserve(greatest_alphas_.size());
    for (const auto& [key, alpha] : greatest_alphas_)
        all.push_back({key.second, key.first, thresholds_[key.first].greatest_map_value, alpha});
    return all;
}

}  // namespace raymill
