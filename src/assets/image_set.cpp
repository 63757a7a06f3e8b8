#include "assets/image_set.h"

#include <fmt/core.h>

#include <atomic>

#include "base/error.h"
#include "base/parallel.h"
#include "image/float_texture.h"
#include "image/texture_file.h"
#include "image/texture_guess.h"

namespace raymill {

std::uint32_t ImageSet::add(const std::string& name, const std::function<std::string()>& read) {
    const auto [found, is_new] = indices_.try_emplace(name, entries_.size());
    if (!is_new) return found->second;
    Entry& entry = entries_.emplace_back(Entry{.name = name.substr(0, 200)});
    try {
        entry.bytes = read();
    } catch (const InputError& error) {
        entry.fault = error.what();
    }
    return found->second;
}

std::uint32_t ImageSet::add_view(const std::string& name, std::string_view bytes) {
    const auto [found, is_new] = indices_.try_emplace(name, entries_.size());
    if (is_new) entries_.push_back({.name = name.substr(0, 200), .view = bytes});
    return found->second;
}

std::uint32_t ImageSet::add_file(const std::string& reference) {
    const std::uint32_t index = add(reference, [&] { return files_.read(reference); });
    entries_[index].reference = reference;
    return index;
}

void ImageSet::decode_into(AssetContents& asset) {
    constexpr std::uint64_t kMaxTexels = std::uint64_t{1} << 31;
    std::atomic<std::uint64_t> texels = 0;
    asset.images.resize(entries_.size());
    parallel_for(entries_.size(), [&](std::size_t i) {
        Entry& entry = entries_[i];
        if (!entry.fault.empty()) return;
        try {
            asset.images[i] = decode(entry);
        } catch (const InputError& error) {
            entry.fault = entry.name + ' ' + error.what();
            return;
        }
        if ((texels += asset.images[i]->pixel_count()) > kMaxTexels) {
            throw InputError("has textures of more than " + std::to_string(kMaxTexels) +
                             " texels in all");
        }
    });
    for (const Entry& entry : entries_) {
        if (!entry.fault.empty()) files_.report_loss("texture " + entry.fault, asset);
        if (entry.peak > 1.05f) {
            asset.warn(
                fmt::format("texture {} has values up to {:.3g}, which are clipped to 1; "
                            "scale the image down, and its factor up",
                            entry.name, entry.peak));
        }
    }
    for (MaterialSpec& material : asset.materials) {
        // Without its map, an emitter would glow all over.
        const auto& glow = material[Property::emission].texture;
        if (glow && !asset.images[glow->image]) material.set(Property::emission, 0);
        for (MaterialSpec::Input& input : material.inputs) {
            if (input.texture && !asset.images[input.texture->image]) input.texture.reset();
        }
    }
    resolve_alpha_or_red(asset);
    use_linear_images(asset);
}

SharedImage ImageSet::decode(Entry& entry) {
    const std::string owned = std::move(entry.bytes);  // freed as soon as it is decoded
    const std::string_view bytes = owned.empty() ? entry.view : owned;
    if (!is_float_image(bytes)) return std::make_shared<ByteImage>(decode_texture(bytes));
    const FloatImage image = decode_float_image(bytes);
    entry.peak = peak_value(image);
    entry.linear = std::make_shared<ByteImage>(quantize(image, TexelEncoding::linear));
    return std::make_shared<ByteImage>(quantize(image, TexelEncoding::srgb));
}

bool ImageSet::are_one_image(std::uint32_t first, std::uint32_t second) const {
    const std::string& one = entries_[first].reference;
    const std::string& other = entries_[second].reference;
    return first == second || (!one.empty() && !other.empty() && files_.are_one_file(one, other));
}

// Replaces TextureUse::kAlphaOrRed with the channel that it stands for, so that no scene has to
// scan the image again. Exporters also name a colour map as the opacity map, for the sake of its
// alpha. If that image has no transparency, the surface is opaque.
void ImageSet::resolve_alpha_or_red(AssetContents& asset) const {
    struct Traits {
        bool has_alpha = false, has_colors = false;
    };
    std::map<std::uint32_t, Traits> known;  // indexed by image
    for (MaterialSpec& material : asset.materials) {
        for (MaterialSpec::Input& input : material.inputs) {
            if (!input.texture || input.texture->channel != TextureUse::kAlphaOrRed) continue;
            const std::uint32_t image = input.texture->image;
            const auto [entry, is_new] = known.try_emplace(image);
            if (is_new) {
                entry->second = {has_transparency(*asset.images[image]),
                                 looks_like_color_map(*asset.images[image])};
            }
            const auto [has_alpha, has_colors] = entry->second;
            input.texture->channel = has_alpha ? 3 : 0;
            if (has_alpha || &input != &material[Property::opacity]) continue;

            const std::optional<TextureUse>& color = material[Property::base_color].texture;
            const bool is_own = color && are_one_image(color->image, image);
            if (is_own || has_colors) input.texture.reset();
            if (is_own == has_colors) continue;  // both signs agree
            asset.warn("texture " + entries_[image].name +
                       " is named as an opacity map, but is a colour map without transparency, so "
                       "the surface is opaque; for a cut-out, name a separate grey image");
        }
    }
}

void ImageSet::use_linear_images(AssetContents& asset) const {
    std::vector<bool> is_color(entries_.size());
    std::map<std::uint32_t, std::uint32_t> linear_indices;
    for (MaterialSpec& material : asset.materials) {
        for (MaterialSpec::Input& input : material.inputs) {
            if (!input.texture || !entries_[input.texture->image].linear) continue;
            std::uint32_t& image = input.texture->image;
            if (input.texture->srgb) {
                is_color[image] = true;
                continue;
            }
            const auto [entry, is_new] = linear_indices.try_emplace(image, asset.images.size());
            if (is_new) asset.images.push_back(entries_[image].linear);
            image = entry->second;
        }
    }
    for (const auto& indices : linear_indices) {
        if (!is_color[indices.first]) asset.images[indices.first] = nullptr;
    }
}

}  // namespace raymill
