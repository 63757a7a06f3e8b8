#include "assets/invisible_faces.h"

#include <map>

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

InvisibleFaces::InvisibleFaces(const AssetContents& asset) {
    std::map<std::pair<std::uint32_t, std::uint8_t>, std::uint8_t>
        greatest;  // by image and channel
    for (const MaterialSpec& material : asset.materials) {
        double opacity = material[Property::opacity].factor.x;
        if (const std::optional<TextureUse>& map = material[Property::opacity].texture) {
            const auto [entry, is_new] = greatest.try_emplace({map->image, map->channel});
            if (is_new) entry->second = greatest_value(*asset.images[map->image], map->channel);
            opacity *= entry->second / 255.0;
        }
        const double least = material.alpha_cutoff.value_or(kLeastVisibleOpacity);
        if (opacity < least) {
            least_alphas_.push_back(Box::kInfinity);
        } else {
            const bool varies = material.vertex_colors && material.vertex_alpha && least > 0;
            least_alphas_.push_back(varies ? least / opacity : 0);
        }
    }
}

std::vector<bool> InvisibleFaces::find(const Mesh& mesh) const {
    std::vector<bool> flags;
    for (std::size_t i = 0; i < mesh.faces.size(); ++i) {
        const double least = least_alphas_[mesh.material_of(i)];
        const auto is_clear = [&](std::uint32_t vertex) {
            return (mesh.colors.empty() ? 1 : mesh.colors[vertex][3]) < least;
        };
        if (least == 0 || !std::ranges::all_of(mesh.faces[i], is_clear)) continue;
        flags.resize(mesh.faces.size());
        flags[i] = true;
    }
    return flags;
}

}  // namespace raymill
