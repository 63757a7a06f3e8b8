#include "assets/ambiguous_images.h"

#include "image/texture_guess.h"

namespace raymill {

void AmbiguousImages::interpret(MaterialSpec& material) {
    if (std::optional<TextureUse>& bump = material[Property::normal].texture) {
        const auto [entry, is_new] = normal_maps_.try_emplace(bump->image, bump->image);
        if (is_new && !looks_like_normal_map(*asset_.images[bump->image])) {
            entry->second = static_cast<std::uint32_t>(asset_.images.size());
            asset_.images.push_back(
                std::make_shared<ByteImage>(normals_from_heights(*asset_.images[bump->image])));
        }
        bump->image = entry->second;
    }
    const std::optional<TextureUse>& color = material[Property::base_color].texture;
    std::optional<TextureUse>& opacity = material[Property::opacity].texture;
    if (!color || opacity) return;
    const auto [entry, is_new] = cutouts_.try_emplace(color->image);
    if (is_new) entry->second = looks_like_cutout(*asset_.images[color->image]);
    if (!entry->second) return;
    opacity = color;
    opacity->channel = 3;
}

}  // namespace raymill
