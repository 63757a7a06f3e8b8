#pragma once

#include <span>

#include "image/pass_image.h"
#include "render/render_request.h"

namespace raymill {

// Where the kernels write the passes of one image, and which stages those passes need.
struct RenderBuffers {
    // `addresses` has one for each pass.
    RenderBuffers(const DisplayTransform& display, std::span<const PassFormat> passes,
                  std::span<void* const> addresses);

    PassBuffers buffers{};
    bool has_color = false;
    bool has_light_passes = false;  // These need the paths of `has_color` too.
    bool has_features = false;
    bool has_labels = false;
    std::vector<PassType> flows;  // the flow passes among them, each once
};

std::vector<PassImage> make_images(std::uint32_t width, std::uint32_t height,
                                   std::span<const PassFormat> passes);

std::vector<void*> addresses_of(std::span<PassImage> images);

// Passes with their buffers.
struct PassTargets {
    std::vector<PassFormat> passes;
    std::vector<void*> addresses;

    void add(const PassFormat& pass, void* address) {
        passes.push_back(pass);
        addresses.push_back(address);
    }
};

// Returns the denoised passes, or the others, with the addresses of one of their images.
PassTargets targets_of_image(std::span<const PassFormat> passes, std::span<void* const> addresses,
                             bool denoised, std::uint32_t image, const RenderSettings& settings);

}  // namespace raymill
