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

// Returns the integral of the cell weights over the solid angle of each row.
std::vector<double> row_integrals(const EnvironmentMap& map, std::span<const double> row_sums) {
    std::vector<double> integrals(row_sums.size());
    for (uint32_t row = 0; row < integrals.size(); ++row)
        integrals[row] = row_sums[row] * solid_angle_of(map, row) / map.width;
    return integrals;
}

// `map` has its size and the texels of its image.
void add_sampling_tables(EnvironmentMap& map) {
    for (uint32_t x = 0; x < map.width; ++x)
        map.texels.push_back(map.texels[map.texels.size() - map.width]);
    map.cell_cdfs.resize(map.texels.size());
    map.cell_guides.resize(map.texels.size());
    const auto view = [&] {
        Environment environment{};
        map.describe(environment, [](const auto& values) { return values.data(); });
        return environment;
    };
    std::vector<double> row_sums(map.height + 1);
    const auto weigh_rows = [&](bool tabulates) {
        parallel_for(row_sums.size(), [&, environment = view()](std::size_t y) {
            std::vector<double> weights(map.width);
            for (uint32_t x = 0; x < map.width; ++x)
                weights[x] = cell_weight(environment, x, static_cast<uint32_t>(y));
            row_sums[y] = std::accumulate(weights.begin(), weights.end(), 0.0);
            if (!tabulates) return;
            const std::vector<uint32_t> cdf = build_cdf(weights);
            std::ranges::copy(cdf, &map.cell_cdfs[y * map.width]);
            std::ranges::copy(build_guide_table(cdf), &map.cell_guides[y * map.width]);
        });
    };
    weigh_rows(false);
    map.measure_light(row_sums);
    weigh_rows(true);
    map.tabulate_rows(row_sums);
    const Environment environment = view();
    for (uint32_t y = 0; y <= map.height; ++y) {
        for (uint32_t x = 0; x < map.width; ++x)
            map.texels[std::size_t{y} * map.width + x].w = cell_probability(environment, x, y);
    }
}

// Six square faces lie in a strip or in a cross. A tiny map has such proportions by chance.
bool has_cube_proportions(const EnvironmentMap& map) {
    const auto [shorter, longer] = std::minmax(map.width, map.height);
    return longer >= 48 && (longer == 6 * shorter || 3 * longer == 4 * shorter);
}

}  // namespace

void EnvironmentMap::measure_light(std::span<const double> row_sums) {
    const std::vector<double> rows = row_integrals(*this, row_sums);
    total_light = std::accumulate(rows.begin(), rows.end(), 0.0);
    dim_level = static_cast<float>(kDimShare * total_light / (4 * kPi));
}

void EnvironmentMap::tabulate_rows(std::span<const double> row_sums) {
    row_cdf = build_cdf(row_integrals(*this, row_sums));
    row_guide = build_guide_table(row_cdf);
}

EnvironmentMap prepare_environment(std::span<const Vec4> texels, uint32_t width) {
    EnvironmentMap map{
        width, static_cast<uint32_t>(texels.size() / width), {texels.begin(), texels.end()}};
    add_sampling_tables(map);
    return map;
}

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
