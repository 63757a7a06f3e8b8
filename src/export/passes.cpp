#include "export/passes.h"

#include <fmt/core.h>

#include "base/error.h"
#include "dataset/write/image_files.h"
#include "image/exr.h"
#include "image/npy.h"
#include "image/png_read.h"
#include "image/texture_file.h"
#include "kernels/film/pass_buffer.h"

namespace raymill {
namespace {

template <class Decode>
auto decode_file(const StoredDataset& dataset, const StoredFrame& frame, const std::string& key,
                 const Decode& decode) {
    const StoredFile& file = file_of(dataset, frame, key);
    const std::string bytes = dataset.read(file);
    return in_context((dataset.folder / file.path).string(), [&] {
        auto image = decode(bytes);
        if (image.width != dataset.render.width || image.height != dataset.render.height)
            throw InputError("is not of the size that dataset.json gives");
        return image;
    });
}

Vec4 for_display(PassType pass, Vec4 value, const DisplayTransform& display) {
    if (pass == PassType::color) return for_bytes<PassType::color>(value, 4, display);
    const PngEncoding png = info_of(pass).png;
    if (png == PngEncoding::srgb) return for_bytes<PassType::albedo>(value, 3, display);
    if (png == PngEncoding::direction) return for_bytes<PassType::normal>(value, 3, display);
    return value;
}

}  // namespace

const StoredFile& file_of(const StoredDataset& dataset, const StoredFrame& frame,
                          const std::string& key) {
    if (!frame.files.contains(key))
        throw InputError(
            fmt::format("{}: frame {} has no {}", dataset.folder.string(), frame.id, key));
    return frame.files.at(key);
}

std::vector<Layer> PassReader::layers() const {
    std::vector<Layer> all;
    for (const Output& output : dataset_.layout.outputs) {
        for (const Layer& layer : output.layers) {
            if (std::ranges::count(all, layer.name, &Layer::name) == 0) all.push_back(layer);
        }
    }
    return all;
}

bool PassReader::has(const std::string& layer) const {
    return std::ranges::count(layers(), layer, &Layer::name) > 0;
}

const StoredFile* PassReader::png_of(const StoredFrame& frame, const std::string& layer) {
    const auto found = frame.files.find(layer + ".png");
    return found != frame.files.end() ? &found->second : nullptr;
}

bool PassReader::has_file(const std::string& key) const {
    return std::ranges::count(dataset_.layout.outputs, key, &Output::key) > 0;
}

bool PassReader::has_alpha(const std::string& layer) const {
    return (has_file(layer + ".png") && !dataset_.render.background) || exr_of(layer) != nullptr;
}

const Output* PassReader::exr_of(const std::string& layer) const {
    for (const Output& output : dataset_.layout.outputs) {
        if (output.format == FileFormat::exr &&
            std::ranges::count(output.layers, layer, &Layer::name) > 0)
            return &output;
    }
    return nullptr;
}

FloatImage PassReader::values(const StoredFrame& frame, const std::string& layer) const {
    if (const Output* exr = exr_of(layer)) {
        return decode_file(dataset_, frame, exr->key(), [&](std::string_view bytes) {
            return decode_exr(bytes, exr_prefix(*exr, layer));
        });
    }
    const auto words = decode_file(dataset_, frame, layer + ".png", decode_deep_png);
    const double step = layer == "depth" || layer == "distance" ? dataset_.render.depth_scale : 1;
    FloatImage image(words.width, words.height);
    std::ranges::transform(words.values, image.values.begin(),
                           [&](std::uint16_t word) { return static_cast<float>(word * step); });
    return image;
}

PassImage PassReader::ids(const StoredFrame& frame, const std::string& layer) const {
    PassImage image(dataset_.render.width, dataset_.render.height, 1, SampleType::single);
    auto* out = reinterpret_cast<float*>(image.bytes.data());
    if (png_of(frame, layer) != nullptr) {
        const PassImage png = decode_file(dataset_, frame, layer + ".png", decode_grey_png_16);
        std::copy_n(png.values<std::uint16_t>(), image.pixel_count(), out);
    } else {
        const FloatImage exr = values(frame, layer);
        for (std::size_t i = 0; i < image.pixel_count(); ++i) out[i] = exr.values[4 * i];
    }
    return image;
}

PassImage PassReader::words(const StoredFrame& frame, const std::string& layer,
                            const std::function<void()>& on_overflow) const {
    if (png_of(frame, layer) != nullptr)
        return decode_file(dataset_, frame, layer + ".png", decode_grey_png_16);
    PassImage image(dataset_.render.width, dataset_.render.height, 1, SampleType::word);
    auto* words = reinterpret_cast<std::uint16_t*>(image.bytes.data());
    const FloatImage lengths = values(frame, layer);
    bool has_overflowed = false;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) {
        const double steps = std::round(lengths.values[4 * i] / dataset_.render.depth_scale);
        has_overflowed = has_overflowed || steps > 65535;
        if (steps > 0 && steps <= 65535) words[i] = static_cast<std::uint16_t>(steps);
    }
    if (has_overflowed) on_overflow();
    return image;
}

ByteImage PassReader::shown(const StoredFrame& frame, const Layer& layer) const {
    const RenderSettings& render = dataset_.render;
    const bool png_lacks_alpha = layer.pass == PassType::color && render.background;
    if (exr_of(layer.name) == nullptr || (png_of(frame, layer.name) != nullptr && !png_lacks_alpha))
        return decode_file(dataset_, frame,
                           layer.name + (png_of(frame, layer.name) != nullptr ? ".png" : ".jpg"),
                           decode_texture);
    const DisplayTransform display{
        {render.tone_curve, static_cast<float>(std::exp2(render.exposure))}};
    const FloatImage linear = values(frame, layer.name);
    ByteImage image(linear.width, linear.height);
    for (std::size_t i = 0; i < image.values.size(); i += 4) {
        const float* in = &linear.values[i];
        const Vec4 out = for_display(layer.pass, {{in[0], in[1], in[2]}, in[3]}, display);
        std::ranges::transform(std::array{out.xyz.x, out.xyz.y, out.xyz.z, out.w}, &image.values[i],
                               [](float value) { return to_byte(value); });
    }
    return image;
}

std::vector<Vec4> PassReader::tracks(const StoredFrame& frame) const {
    const StoredFile& file = file_of(dataset_, frame, std::string(kTracksOutput) + ".npy");
    const std::string bytes = dataset_.read(file);
    std::vector<Vec4> rows(dataset_.render.tracks);
    const std::string_view values = in_context((dataset_.folder / file.path).string(), [&] {
        return npy_values(bytes, "<f4", std::array<std::size_t, 2>{rows.size(), 4}, sizeof(float));
    });
    std::memcpy(rows.data(), values.data(), values.size());
    return rows;
}

PassImage to_pass_image(const ByteImage& image, std::uint32_t channels) {
    PassImage result(image.width, image.height, channels, SampleType::byte);
    const std::uint8_t* in = image.values.data();
    std::uint8_t* out = result.bytes.data();
    for (std::size_t i = image.pixel_count(); i > 0; --i, in += 4) {
        for (std::uint32_t c = 0; c < channels; ++c) *out++ = in[c];
    }
    return result;
}

}  // namespace raymill
