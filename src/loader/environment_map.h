#pragma once

#include <filesystem>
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

    // Fills in the parts of an Environment that describe its map. `place` gives the address at
    // which the kernels find an array.
    template <class Place>
    void describe(Environment& environment, const Place& place) const {
        environment.width = width;
        environment.height = height;
        environment.dim_level = dim_level;
        environment.texels = place(texels);
        environment.row_cdf = place(row_cdf);
        environment.row_guide = place(row_guide);
        environment.cell_cdfs = place(cell_cdfs);
        environment.cell_guides = place(cell_guides);
    }

    std::size_t bytes() const { return texels.size() * (sizeof(Vec4) + 2 * sizeof(uint32_t)); }
};

EnvironmentMap prepare_environment(const FloatImage& image);

// Reads a Radiance or OpenEXR file. Throws an InputError with the cause.
EnvironmentMap load_environment(const std::filesystem::path& path);

}  // namespace raymill
