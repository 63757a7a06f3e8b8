#include "export/report/thumbnail.h"

#include "export/report/flow_wheel.h"
#include "image/jpeg.h"
#include "image/png.h"
#include "kernels/film/pass_buffer.h"

namespace raymill {
namespace {

constexpr std::uint32_t kThumbnailSide = 192;

template <class ColorMap>
ByteImage false_color(const FloatImage& values, const ColorMap& color_map) {
    ByteImage picture(values.width, values.height);
    for (std::size_t i = 0; i < values.values.size(); i += 4) {
        const float* value = &values.values[i];
        if (value[0] == 0 && value[1] == 0 && value[2] == 0) continue;  // the background
        for (std::size_t c = 0; c < 3; ++c) picture.values[i + c] = to_byte(color_map(value[c], c));
        picture.values[i + 3] = 255;
    }
    return picture;
}

// Returns the start and the width of the range of values. Outliers are left out, so that a floor
// which runs to the horizon does not take all the contrast from the subject.
std::pair<float, float> range_of(const FloatImage& image) {
    std::vector<float> seen;
    for (std::size_t pixel = 0; pixel < image.pixel_count();
         pixel += image.pixel_count() / 9973 + 1)
        std::copy_if(&image.values[4 * pixel], &image.values[4 * pixel + 3],
                     std::back_inserter(seen), [](float value) { return value != 0; });
    if (seen.empty()) return {0, 1};
    std::ranges::sort(seen);
    const float low = seen[seen.size() / 50];
    return {low, std::max(seen[seen.size() * 9 / 10] - low, 1e-6f)};
}

// Colours are weighted by their alpha, so that the background does not darken an edge.
ByteImage shrunk(const ByteImage& image) {
    const std::uint32_t side = std::max({image.width, image.height, kThumbnailSide});
    ByteImage small(std::max(image.width * kThumbnailSide / side, 1u),
                    std::max(image.height * kThumbnailSide / side, 1u));
    std::vector<std::array<std::uint64_t, 5>> sums(small.pixel_count());
    for (std::size_t y = 0; y < image.height; ++y) {
        for (std::size_t x = 0; x < image.width; ++x) {
            auto& sum =
                sums[y * small.height / image.height * small.width + x * small.width / image.width];
            const std::uint8_t* pixel = image.at(x, y);
            for (std::size_t c = 0; c < 3; ++c) sum[c] += std::uint64_t{pixel[c]} * pixel[3];
            sum[3] += pixel[3];
            ++sum[4];
        }
    }
    for (std::size_t i = 0; i < small.values.size(); ++i) {
        const auto& sum = sums[i / 4];
        small.values[i] = static_cast<std::uint8_t>(
            sum[i % 4] / std::max<std::uint64_t>(sum[i % 4 == 3 ? 4 : 3], 1));
    }
    return small;
}

std::string as_base64(std::string_view bytes) {
    constexpr std::string_view kDigits =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t i = 0; i < bytes.size(); i += 3) {
        const std::string_view part = bytes.substr(i, 3);
        std::uint32_t bits = 0;
        for (std::size_t k = 0; k < 3; ++k)
            bits = bits << 8 | (k < part.size() ? static_cast<std::uint8_t>(part[k]) : 0u);
        for (std::size_t k = 0; k < 4; ++k)
            text.push_back(k <= part.size() ? kDigits[bits >> (18 - 6 * k) & 63] : '=');
    }
    return text;
}

}  // namespace

ByteImage picture_of(const PassReader& passes, const StoredFrame& frame, const Layer& layer) {
    const PassInfo& info = info_of(layer.pass);
    if (info.has_png() && info.png_type() == SampleType::byte) return passes.shown(frame, layer);
    const FloatImage values = passes.values(frame, layer.name);
    if (info.stage == PassStage::flow) return flow_picture(values, usual_flow(values));
    if (layer.pass == PassType::uv)
        return false_color(
            values, [](float value, std::size_t /*channel*/) { return value - std::floor(value); });
    if (info.png == PngEncoding::id) {
        return false_color(values, [](float id, std::size_t channel) {
            return 0.55f +
                   0.4f * std::cos(2 * kPi * (0.618034f * id + static_cast<float>(channel) / 3));
        });
    }
    const std::pair<float, float> range = range_of(values);
    return false_color(values, [&](float value, std::size_t /*channel*/) {
        const float share = clamp((value - range.first) / range.second, 0, 1);
        return layer.pass == PassType::position ? share : 1 - 0.9f * share;
    });
}

std::string thumbnail_url(const ByteImage& picture) {
    return "data:image/png;base64," + as_base64(encode_png(to_pass_image(shrunk(picture), 4)));
}

std::string small_thumbnail_url(const ByteImage& picture) {
    constexpr int kGrey = 150;
    constexpr std::uint32_t kQuality = 80;
    ByteImage small = shrunk(picture);
    for (std::size_t i = 0; i < small.values.size(); ++i) {
        const int alpha = small.values[i | 3];
        if (i % 4 < 3)
            small.values[i] =
                static_cast<std::uint8_t>((small.values[i] * alpha + kGrey * (255 - alpha)) / 255);
    }
    return "data:image/jpeg;base64," + as_base64(encode_jpeg(to_pass_image(small, 3), kQuality));
}

bool is_black(const ByteImage& color) {
    std::size_t covered = 0, lit = 0;
    for (std::size_t i = 0; i < color.values.size(); i += 4) {
        const std::uint8_t* pixel = &color.values[i];
        if (pixel[3] == 0) continue;
        ++covered;
        if (std::max({pixel[0], pixel[1], pixel[2]}) > 8) ++lit;
    }
    return covered > 0 && lit * 200 < covered;
}

}  // namespace raymill
