#include "render/render_buffers.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace raymill {

RenderBuffers::RenderBuffers(const DisplayTransform& display, std::span<const PassFormat> passes,
                             std::span<void* const> addresses) {
    if (passes.size() > kMostPassBuffers || addresses.size() != passes.size()) {
        throw InputError(fmt::format(
            "a render needs one buffer for each of at most {} passes, and has {} for {}",
            kMostPassBuffers, addresses.size(), passes.size()));
    }
    buffers.display = display;
    for (const PassFormat& format : passes) {
        buffers.each[buffers.count] = {format, addresses[buffers.count]};
        ++buffers.count;
        const PassStage stage = info_of(format.pass).stage;
        has_light_passes = has_light_passes || stage == PassStage::split;
        has_color = has_color || has_light_passes || stage == PassStage::paths;
        has_features = has_features || stage == PassStage::features;
        has_labels = has_labels || stage == PassStage::labels;
        if (stage == PassStage::flow && std::ranges::count(flows, format.pass) == 0)
            flows.push_back(format.pass);
    }
}

std::vector<PassImage> make_images(std::uint32_t width, std::uint32_t height,
                                   std::span<const PassFormat> passes) {
    std::vector<PassImage> images;
    images.reserve(passes.size());
    for (const PassFormat& format : passes)
        images.emplace_back(width, height, format.channels, format.type);
    return images;
}

std::vector<void*> addresses_of(std::span<PassImage> images) {
    std::vector<void*> addresses;
    addresses.reserve(images.size());
    for (PassImage& image : images) addresses.push_back(image.bytes.data());
    return addresses;
}

PassTargets targets_of_image(std::span<const PassFormat> passes, std::span<void* const> addresses,
                             bool denoised, std::uint32_t image, const RenderSettings& settings) {
    const std::size_t first_pixel = std::size_t{image} * settings.width * settings.height;
    PassTargets targets;
    for (std::size_t i = 0; i < passes.size(); ++i) {
        const PassFormat& pass = passes[i];
        if (pass.denoised != denoised) continue;
        targets.add(pass, static_cast<char*>(addresses[i]) +
                              first_pixel * pass.channels * size_of(pass.type));
    }
    return targets;
}

}  // namespace raymill
