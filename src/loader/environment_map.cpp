#include "loader/environment_map.h"

#include <algorithm>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/failed_download.h"
#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "image/exr.h"
#include "image/exr_map.h"
#include "image/hdr.h"
#include "kernels/lights/environment.h"
#include "loader/cdf.h"

namespace raymill {
namespace {

// Lossy compression leaves slightly negative values, which need no warning. A sun that overflowed
// a half float is infinite, and becomes the largest finite half float.
float repaired(float value) {
    if (std::isinf(value) && value > 0) return 65504;
    return clamp(value, 0, 1e20f);
}

// sampling_weight() subtracts this share of the map's mean radiance. At 1, sunny maps would have a
// little less noise, but maps of studio lamps would have more.
constexpr double kDimShare = 0.5;

// Returns the solid angle that one row of cells covers.
double solid_angle_of(const EnvironmentMap& map, uint32_t row) {
    const auto height_at = [&](double y) {
        return std::cos(std::numbers::pi * std::clamp(y / map.height, 0.0, 1.0));
    };
    return 2 * std::numbers::pi * (height_at(row - 0.5) - height_at(row + 0.5));
}

// Returns the sampling weight of each cell of a row, which is the mean over the cell's corners.
std::vector<double> cell_weights(const EnvironmentMap& map, uint32_t row, float dim_level) {
    const Vec4* bottom = &map.texels[std::size_t{row} * map.width];
    const Vec4* top = row == 0 ? bottom : bottom - map.width;
    const auto side = [&](uint32_t x) {
        return double{sampling_weight(top[x].xyz, dim_level)} +
               sampling_weight(bottom[x].xyz, dim_level);
    };
    std::vector<double> weights(map.width);
    for (uint32_t x = 0; x < map.width; ++x)
        weights[x] = (side(x == 0 ? map.width - 1 : x - 1) + side(x)) / 4;
    return weights;
}

double integral_of(const EnvironmentMap& map, uint32_t row, const std::vector<double>& weights) {
    return std::accumulate(weights.begin(), weights.end(), 0.0) * solid_angle_of(map, row) /
           map.width;
}

void add_sampling_tables(EnvironmentMap& map) {
    std::vector<double> rows(map.height + 1);
    parallel_for(rows.size(), [&](std::size_t y) {
        const auto row = static_cast<uint32_t>(y);
        rows[row] = integral_of(map, row, cell_weights(map, row, 0));
    });
    map.total_light = std::accumulate(rows.begin(), rows.end(), 0.0);
    map.dim_level = static_cast<float>(kDimShare * map.total_light / (4 * kPi));

    map.cell_cdfs.resize(map.texels.size());
    map.cell_guides.resize(map.texels.size());
    parallel_for(rows.size(), [&](std::size_t y) {
        const auto row = static_cast<uint32_t>(y);
        const std::vector<double> weights = cell_weights(map, row, map.dim_level);
        const std::vector<uint32_t> cdf = build_cdf(weights);
        std::ranges::copy(cdf, &map.cell_cdfs[y * map.width]);
        std::ranges::copy(build_guide_table(cdf), &map.cell_guides[y * map.width]);
        rows[row] = integral_of(map, row, weights);
    });
    map.row_cdf = build_cdf(rows);
    map.row_guide = build_guide_table(map.row_cdf);
    for (uint32_t y = 0; y <= map.height; ++y) {
        const std::size_t first = std::size_t{y} * map.width;
        for (uint32_t x = 0; x < map.width; ++x) {
            map.texels[first + x].w = entry_probability(map.row_cdf.data(), map.height + 1, y) *
                                      entry_probability(&map.cell_cdfs[first], map.width, x);
        }
    }
}

// Six square faces lie in a strip or in a cross. A tiny map has such proportions by chance.
bool has_cube_proportions(const EnvironmentMap& map) {
    const auto [shorter, longer] = std::minmax(map.width, map.height);
    return longer >= 48 && (longer == 6 * shorter || 3 * longer == 4 * shorter);
}

}  // namespace

EnvironmentMap prepare_environment(const FloatImage& image) {
    EnvironmentMap map;
    map.width = image.width;
    map.height = image.height;
    map.texels.reserve(image.pixel_count() + image.width);
    std::size_t not_finite = 0;
    for (std::size_t i = 0; i < image.values.size(); i += 4) {
        const float* rgb = &image.values[i];
        if (!std::isfinite(rgb[0] + rgb[1] + rgb[2])) ++not_finite;
        map.texels.push_back({{repaired(rgb[0]), repaired(rgb[1]), repaired(rgb[2])}, 0});
    }
    for (uint32_t x = 0; x < map.width; ++x)
        map.texels.push_back(map.texels[map.texels.size() - map.width]);
    if (not_finite > 0)
        map.warnings.push_back("replaced " + count_of(not_finite, "non-finite texel"));
    add_sampling_tables(map);
    return map;
}

EnvironmentMap load_environment(const std::filesystem::path& path) {
    const std::string bytes = read_file(path);
    if (!is_exr(bytes) && !is_hdr(bytes)) {
        refuse_placeholder(bytes);
        throw InputError("is neither a Radiance .hdr nor an OpenEXR file");
    }
    EnvironmentMap map =
        prepare_environment(is_exr(bytes) ? decode_exr_map(bytes) : decode_hdr(bytes));
    if (has_cube_proportions(map)) {
        map.warnings.emplace_back(
            "has the proportions of a cube map, but is read as an equirectangular one; if it holds "
            "six faces, convert it");
    }
    map.hash = hash_bytes(bytes);
    return map;
}

}  // namespace raymill
