#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "image/image.h"
#include "kernels/lights/environment.h"

namespace raymill {

// An equirectangular image with the tables that importance-sample it; see Environment.
struct EnvironmentMap {
    uint32_t width = 0;
    uint32_t height = 0;
    std::vector<Vec4> texels;
    std::vector<uint32_t> row_cdf, row_guide, cell_cdfs, cell_guides;
    float dim_level = 0;
    double total_light = 0;  // the map's radiance, integrated over all directions
    std::vector<std::string> warnings;
    std::uint64_t hash = 0;

    // A map that was made on a GPU has its arrays there, and none above.
    Environment resident{};
    std::shared_ptr<const void> resident_memory;

    // Fills in the parts of an Environment that describe its map. `place` gives the address at
    // which the kernels find an array.
    template <class Place>
    void describe(Environment& environment, const Place& place) const {
        environment.width = width;
        environment.height = height;
        environment.dim_level = dim_level;
        environment.texels = resident_memory ? resident.texels : place(texels);
        environment.row_cdf = resident_memory ? resident.row_cdf : place(row_cdf);
        environment.row_guide = resident_memory ? resident.row_guide : place(row_guide);
        environment.cell_cdfs = resident_memory ? resident.cell_cdfs : place(cell_cdfs);
        environment.cell_guides = resident_memory ? resident.cell_guides : place(cell_guides);
    }

    std::size_t bytes() const {
        return std::size_t{width} * (height + 1) * (sizeof(Vec4) + 2 * sizeof(uint32_t));
    }

    // Both take the sum of the cell weights of each row. The first needs those at a `dim_level` of
    // 0, and sets `total_light` and `dim_level`. The second then makes the tables that select a
    // row.
    void measure_light(std::span<const double> row_sums);
    void tabulate_rows(std::span<const double> row_sums);
};

EnvironmentMap prepare_environment(const FloatImage& image);

// The texels must be finite, and not negative.
EnvironmentMap prepare_environment(std::span<const Vec4> texels, uint32_t width);

// Reads a Radiance or OpenEXR file. Throws an InputError with the cause.
EnvironmentMap load_environment(const std::filesystem::path& path);

}  // namespace raymill
