#include "assets/image_set.h"

#include <atomic>

#include "base/error.h"
#include "base/parallel.h"
#include "image/texture_file.h"

namespace raymill {
namespace {

// Replaces TextureUse::kAlphaOrRed with the channel that it stands for, so that no scene has to
// scan the image again.
void resolve_alpha_or_red(AssetContents& asset) {
    std::map<std::uint32_t, std::uint8_t> channels;  // indexed by image
    for (MaterialSpec& material : asset.materials) {
        for (MaterialSpec::Input& input : material.inputs) {
            if (!input.texture || input.texture->channel != TextureUse::kAlphaOrRed) continue;
            const auto [entry, is_new] = channels.try_emplace(input.texture->image, 0);
            if (is_new && has_transparency(*asset.images[entry->first])) entry->second = 3;
            input.texture->channel = entry->second;
        }
    }
}

}  // namespace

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

void ImageSet::decode_into(AssetContents& asset) {
    constexpr std::uint64_t kMaxTexels = std::uint64_t{1} << 31;
    std::atomic<std::uint64_t> texels = 0;
    asset.images.resize(entries_.size());
    parallel_for(entries_.size(), [&](std::size_t i) {
        Entry& entry = entries_[i];
        if (!entry.fault.empty()) return;
        const std::string owned = std::move(entry.bytes);  // freed as soon as it is decoded
        try {
            asset.images[i] =
                std::make_shared<ByteImage>(decode_texture(owned.empty() ? entry.view : owned));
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
}

}  // namespace raymill
