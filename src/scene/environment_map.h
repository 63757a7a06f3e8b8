#pragma once

#include <filesystem>
#include <string>

#include "image/image.h"
#include "kernels/math/vector.h"

namespace raymill {

// An equirectangular image with the tables that importance-sample it; see Environment.
struct EnvironmentMap {
    uint32_t width = 0;
    uint32_t height = 0;
    std::vector<Vec4> texels;
    std::vector<uint32_t> row_starts;
    std::vector<uint32_t> texel_starts;
    double total_light = 0;  // its radiance, integrated over all directions
    std::vector<std::string> warnings;
    std::uint64_t hash = 0;

    std::size_t bytes() const { return texels.size() * (sizeof(Vec4) + sizeof(uint32_t)); }
};

EnvironmentMap prepare_environment(const FloatImage& image);

// From a Radiance or OpenEXR file. Throws an InputError with the cause.
EnvironmentMap load_environment(const std::filesystem::path& path);

}  // namespace raymill
