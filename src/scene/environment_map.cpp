#include "scene/environment_map.h"

#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "image/exr.h"
#include "image/hdr.h"
#include "kernels/sampling/discrete.h"
#include "scene/distribution.h"

namespace raymill {
namespace {

// Lossy compression leaves slightly negative values, which need no warning. A sun that overflowed
// a half float is infinite, and becomes the largest value that one can hold.
float repaired(float value) {
    if (std::isinf(value) && value > 0) return 65504;
    return clamp(value, 0, 1e20f);
}

// The mean of the bilinear interpolation over each texel of a row. Weighting by the texel's own
// value would leave the glow round a one-texel sun to be found by chance.
std::vector<double> row_weights(const EnvironmentMap& map, uint32_t y) {
    const auto tent = [](double before, double here, double after) {
        return 0.75 * here + 0.125 * (before + after);
    };
    const auto at = [&](std::size_t x, std::size_t row) {
        return average(map.texels[row * map.width + x].xyz);
    };
    std::vector<double> columns(map.width);
    for (uint32_t x = 0; x < map.width; ++x) {
        columns[x] =
            tent(at(x, y > 0 ? y - 1 : y), at(x, y), at(x, std::min(y + 1, map.height - 1)));
    }
    std::vector<double> weights(map.width);
    for (uint32_t x = 0; x < map.width; ++x) {
        weights[x] = tent(columns[(x + map.width - 1) % map.width], columns[x],
                          columns[(x + 1) % map.width]);
    }
    return weights;
}

void add_sampling_tables(EnvironmentMap& map) {
    std::vector<double> rows(map.height);
    for (uint32_t y = 0; y < map.height; ++y) {
        const std::vector<double> weights = row_weights(map, y);
        const std::vector<uint32_t> starts = cumulative_starts(weights);
        map.texel_starts.insert(map.texel_starts.end(), starts.begin(), starts.end());
        rows[y] = std::accumulate(weights.begin(), weights.end(), 0.0) *
                  std::sin(std::numbers::pi * (y + 0.5) / map.height);
        map.total_light += rows[y] * (2 * kPi * kPi / static_cast<double>(map.texels.size()));
    }
    map.row_starts = cumulative_starts(rows);
    for (uint32_t y = 0; y < map.height; ++y) {
        const std::size_t first = std::size_t{y} * map.width;
        for (uint32_t x = 0; x < map.width; ++x) {
            map.texels[first + x].w = entry_probability(map.row_starts.data(), map.height, y) *
                                      entry_probability(&map.texel_starts[first], map.width, x);
        }
    }
}

}  // namespace

EnvironmentMap prepare_environment(const FloatImage& image) {
    EnvironmentMap map;
    map.width = image.width;
    map.height = image.height;
    map.texels.reserve(image.pixel_count());
    std::size_t not_finite = 0;
    for (std::size_t i = 0; i < image.values.size(); i += 4) {
        const float* rgb = &image.values[i];
        if (!std::isfinite(rgb[0] + rgb[1] + rgb[2])) ++not_finite;
        map.texels.push_back({{repaired(rgb[0]), repaired(rgb[1]), repaired(rgb[2])}, 0});
    }
    if (not_finite > 0)
        map.warnings.push_back("replaced " + count_of(not_finite, "non-finite texel"));
    add_sampling_tables(map);
    return map;
}

EnvironmentMap load_environment(const std::filesystem::path& path) {
    const std::string bytes = read_file(path);
    if (!is_exr(bytes) && !is_hdr(bytes)) {
        throw InputError("is neither a Radiance .hdr nor an OpenEXR file");
    }
    EnvironmentMap map = prepare_environment(is_exr(bytes) ? decode_exr(bytes) : decode_hdr(bytes));
    map.hash = hash_bytes(bytes);
    return map;
}

}  // namespace raymill
