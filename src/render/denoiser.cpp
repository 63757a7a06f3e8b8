#include "render/denoiser.h"

#include "render/render_buffers.h"

namespace raymill {

std::vector<PassImage> Denoiser::denoise(const NoisyImage& image, const DisplayTransform& display,
                                         std::span<const PassFormat> formats) {
    const std::size_t pixels = image.pixel_count();
    std::vector<PixelPlace> nearest(pixels);
    std::vector<Vec3> colors(4 * pixels);
    const DenoiserArrays arrays{nearest.data(), colors.data(), &colors[pixels], &colors[2 * pixels],
                                &colors[3 * pixels]};
    for (uint32_t y = 0; y < image.height; ++y) find_nearest_in_row(image, arrays.nearest, y);
    for (uint32_t x = 0; x < image.width; ++x) find_nearest_in_column(image, arrays.nearest, x);
    for (uint32_t pixel = 0; pixel < pixels; ++pixel) fill_denoiser_input(image, arrays, pixel);
    {
        const std::lock_guard lock(mutex_);
        filter_.run(arrays, image.width, image.height);
    }
    std::vector<PassImage> images = make_images(image.width, image.height, formats);
    const RenderBuffers outputs(display, formats, addresses_of(images));
    for (uint32_t pixel = 0; pixel < pixels; ++pixel)
        write_denoised(image, arrays.denoised, outputs.buffers, pixel);
    return images;
}

std::string cpu_denoiser_notice(const std::string& reason) {
    return "denoising on the CPU, which is much slower: " + reason +
           ". See \"The denoiser\" in docs/building.md";
}

NoisyImage noisy_image_of(const PassImage& color, const PassImage& albedo,
                          const PassImage& normal) {
    return {color.width, color.height, color.values<Vec4>(), albedo.values<Vec3>(),
            normal.values<Vec3>()};
}

}  // namespace raymill
