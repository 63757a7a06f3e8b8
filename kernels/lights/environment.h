// Light from infinitely far away: one colour, or an equirectangular map with +Z at its top row.
#pragma once

#include "kernels/sampling/discrete.h"
#include "kernels/sampling/sobol.h"
#include "kernels/sampling/warp.h"

namespace raymill {

struct Environment {
    Vec3 color;  // multiplies the map, if there is one
    float rotation_turns;
    bool visible;
    uint32_t width, height;        // 0 without a map
    const Vec4* texels;            // radiance, and the probability of sampling this texel
    const uint32_t* row_starts;    // tables for pick(): one over the rows,
    const uint32_t* texel_starts;  // and one within each row
};

struct EnvironmentLight {
    Vec3 direction;
    Vec3 radiance;
    float pdf;  // in solid angle, with which sample_environment gives this direction
};

// The map at (x, y) in texels: bilinear, wrapping round the horizon and clamped at the poles.
RM_FUNCTION Vec3 map_radiance(const Environment& map, float x, float y) {
    const float shifted_x = x + 0.5f;  // from the centre of the texel left of column 0
    const float shifted_y = clamp(y - 0.5f, 0, static_cast<float>(map.height - 1));
    const auto column = static_cast<uint32_t>(shifted_x);
    const auto top = static_cast<uint32_t>(shifted_y);
    const uint32_t left = column == 0 ? map.width - 1 : column - 1;
    const uint32_t right = column >= map.width ? 0 : column;
    const auto along_row = [&](uint32_t row) {
        const Vec4* texels = map.texels + static_cast<uint64_t>(row) * map.width;
        return mix(load_constant(texels + left).xyz, load_constant(texels + right).xyz,
                   shifted_x - static_cast<float>(column));
    };
    return map.color * mix(along_row(top), along_row(top + 1 < map.height ? top + 1 : top),
                           shifted_y - static_cast<float>(top));
}

RM_FUNCTION float texel_pdf(const Environment& map, float probability, float sin_polar) {
    return probability * static_cast<float>(map.width) * static_cast<float>(map.height) /
           (2 * kPi * kPi * maximum(sin_polar, 1e-8f));
}

RM_FUNCTION EnvironmentLight environment_towards(const Environment& map, Vec3 direction) {
    if (map.width == 0) return {direction, map.color, 0};
    const float sin_polar = sqrtf(square(direction.x) + square(direction.y));
    const float u = 0.5f - atan2f(direction.y, direction.x) * (0.5f / kPi) + map.rotation_turns;
    const float v = atan2f(sin_polar, direction.z) * (1 / kPi);
    const float x = clamp(u - floorf(u), 0, 1 - 2 * kRoundoff) * static_cast<float>(map.width);
    const float y = clamp(v, 0, 1 - 2 * kRoundoff) * static_cast<float>(map.height);
    const Vec4 texel =
        load_constant(map.texels + static_cast<uint64_t>(y) * map.width + static_cast<uint32_t>(x));
    return {direction, map_radiance(map, x, y), texel_pdf(map, texel.w, sin_polar)};
}

// A direction in proportion to the light that comes from it. Needs a map.
RM_FUNCTION EnvironmentLight sample_environment(const Environment& map, FixedPair u) {
    const Pick row = pick(map.row_starts, map.height, u.y);
    const Pick column =
        pick(map.texel_starts + static_cast<uint64_t>(row.index) * map.width, map.width, u.x);
    const float x = static_cast<float>(column.index) + to_unit(column.remainder);
    const float y = static_cast<float>(row.index) + to_unit(row.remainder);
    const Vec2 polar = on_circle(0.5f * y / static_cast<float>(map.height));
    const Vec2 around = on_circle(0.5f - x / static_cast<float>(map.width) + map.rotation_turns);
    return {{polar.y * around.x, polar.y * around.y, polar.x},
            map_radiance(map, x, y),
            texel_pdf(map, row.probability * column.probability, polar.y)};
}

}  // namespace raymill
