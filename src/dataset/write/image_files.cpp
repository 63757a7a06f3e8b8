#include "dataset/write/image_files.h"

#include <fmt/core.h>

#include "dataset/write/object_stats.h"
#include "image/exr.h"
#include "image/jpeg.h"
#include "image/png.h"

namespace raymill {
namespace {

// Label passes must stay exact, so they never use a lossy compression.
ExrCompression compression_of(const Output& output, const RenderSettings& render) {
    const bool has_label = !info_of(output.layers.back().pass).is_filtered();
    return render.is_lossy() && has_label ? ExrCompression::zip : render.exr_compression;
}

// Returns the typical ratio of compressed to raw size, as seen in the examples' pictures of
// textured objects. Filtered floats compress worse, because their low bits are noise.
double typical_share(PassType pass, FileFormat format) {
    if (info_of(pass).png == PngEncoding::id) return 0.01;
    if (info_of(pass).stage == PassStage::flow) return 0.4;
    return format == FileFormat::exr && info_of(pass).is_filtered() ? 0.22 : 0.12;
}

// The outer quarters of a panorama's columns look backwards.
bool shows_object_behind(const PassImage& instances) {
    const auto is_behind = [&](const auto& each) {
        return 4 * each.second.left + 2 <= instances.width ||
               4 * each.second.right - 2 >= 3 * instances.width;
    };
    return std::ranges::any_of(compute_object_stats(instances), is_behind);
}

}  // namespace

PassFormat pass_format(PassType pass, FileFormat format, const RenderSettings& render) {
    const PassInfo& info = info_of(pass);
    if (format == FileFormat::exr)
        return {pass,
                info.is_filtered() && !render.exr_float ? SampleType::half : SampleType::single,
                info.channels};
    if (format == FileFormat::jpg || (pass == PassType::color && render.background))
        return {pass, SampleType::byte, 3};
    return {pass, info.png_type(), info.channels};
}

std::string exr_prefix(const Output& output, const std::string& layer) {
    return layer == output.name || layer == "color" ? "" : layer + '.';
}

std::string encode_output(const Output& output, const std::vector<const PassImage*>& images,
                          const RenderSettings& render) {
    if (output.format == FileFormat::png) return encode_png(*images.at(0));
    if (output.format == FileFormat::jpg) return encode_jpeg(*images.at(0), render.jpeg_quality);
    std::vector<ExrLayer> layers;
    layers.reserve(output.layers.size());
    for (const Layer& layer : output.layers)
        layers.push_back({exr_prefix(output, layer.name), images.at(layers.size())});
    return encode_exr(layers, compression_of(output, render));
}

std::optional<std::string> lost_pixels_warning(const Output& output, const RenderSettings& render,
                                               Projection projection, const PassImage& instances,
                                               const PassImage& words) {
    if (count_lost_pixels(instances, words) == 0) return std::nullopt;
    if (projection == Projection::equirectangular && output.layers[0].pass == PassType::depth &&
        shows_object_behind(instances))
        return output.key() +
               R"(: depth is negative in the rear half of a panorama, and is stored as 0 there; use the "distance" pass instead)";
    const bool may_look_back =
        projection == Projection::fisheye && output.layers[0].pass == PassType::depth;
    return fmt::format(
        R"({}: some pixels are outside {:g} to {:g}, and are stored as 0; change render.depth_scale or use "exr"{})",
        output.key(), render.depth_scale, 65535 * render.depth_scale,
        may_look_back ? R"(, or the "distance" pass if the fisheye sees beyond 180 degrees)" : "");
}

FileSize estimate_size(const Output& output, const RenderSettings& render) {
    if (output.format == FileFormat::npy)
        return {128 + 16.0 * render.tracks, 128 + 16.0 * render.tracks};
    const bool is_packed =
        output.format != FileFormat::exr || compression_of(output, render) != ExrCompression::none;
    constexpr double kHeaderBytes = 512;
    constexpr double kMostRowBytes = 16;  // an EXR chunk's offset, number and size
    FileSize size{kHeaderBytes, kHeaderBytes + kMostRowBytes * render.height};
    for (const Layer& layer : output.layers) {
        const PassFormat format = pass_format(layer.pass, output.format, render);
        const double bytes = static_cast<double>(size_of(format.type) * format.channels) *
                             render.width * render.height;
        size.typical += is_packed ? bytes * typical_share(layer.pass, output.format) : bytes;
        size.most += bytes + 64;
    }
    return size;
}

}  // namespace raymill
