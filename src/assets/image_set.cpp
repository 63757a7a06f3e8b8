#include "assets/image_set.h"

#include <atomic>

#include "base/error.h"
#include "base/parallel.h"
#include "image/texture_file.h"

namespace raymill {

std::uint32_t ImageSet::add(const std::string& name, const std::function<std::string()>& read) {
    const auto [found, is_new] = indices_.try_emplace(name, entries_.size());
    if (!is_new) return found->second;
    Entry& entry = entries_.emplace_back(Entry{name.substr(0, 200), {}, {}});
    try {
        entry.bytes = read();
    } catch (const InputError& error) {
        entry.fault = error.what();
    }
    return found->second;
}

void ImageSet::decode_into(AssetContents& asset) {
    constexpr std::uint64_t kMaxTexels = std::uint64_t{1} << 31;
    std::atomic<std::uint64_t> texels = 0;
    asset.images.resize(entries_.size());
    parallel_for(entries_.size(), [&](std::size_t i) {
        Entry& entry = entries_[i];
        if (!entry.fault.empty()) return;
        try {
            asset.images[i] = std::make_shared<ByteImage>(decode_texture(entry.bytes));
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
}

}  // namespace raymill
