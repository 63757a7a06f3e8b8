// Light from infinitely far away: one colour, or an equirectangular map with +Z at its top row.
//
// A map is interpolated bilinearly within each cell, whose corners are the centres of four texels.
// The sampling density is bilinear too, since a density that is constant across a texel makes a
// small sun several times as noisy. Cell (i, j) has texel (i, j) at its bottom right. There is one
// more row of cells than of texels, and the cells at the poles are half as high.
#pragma once

#include "kernels/sampling/discrete.h"
#include "kernels/sampling/sobol.h"
#include "kernels/sampling/warp.h"

namespace raymill {

struct Environment {
    Vec3 color;  // multiplies the map, if there is one
    float rotation_turns;
    bool visible;
    uint32_t width, height;  // 0 without a map
    float dim_level;         // see sampling_weight
    // For each cell, the radiance of its texel and the cell's probability. The last row repeats the
    // radiance of the row before it.
    const Vec4* texels;
    // The tables for sample_discrete(). The first two select a row, and the others a cell in that
    // row.
    const uint32_t *row_cdf, *row_guide;
    const uint32_t *cell_cdfs, *cell_guides;
};

struct EnvironmentLight {
    Vec3 direction;
    Vec3 radiance;
    float pdf;  // The solid-angle density with which sample_environment picks this direction.
};

// MIS compensation (Karlik et al. 2019): BSDF sampling finds an even glow well enough, so light
// samples go mostly to texels brighter than `dim_level`. Dimmer texels keep a small share, which
// bounds the weight of a sample.
RM_FUNCTION float sampling_weight(Vec3 radiance, float dim_level) {
    return maximum(average(radiance) - dim_level, average(radiance) * 0.125f);
}

// Returns the mean sampling weight of a cell's corners.
RM_FUNCTION double cell_weight(const Environment& map, uint32_t column, uint32_t row) {
    const Vec4* bottom = map.texels + static_cast<uint64_t>(row) * map.width;
    const Vec4* top = row == 0 ? bottom : bottom - map.width;
    const auto side = [&](uint32_t x) {
        return static_cast<double>(sampling_weight(top[x].xyz, map.dim_level)) +
               static_cast<double>(sampling_weight(bottom[x].xyz, map.dim_level));
    };
    return (side(column == 0 ? map.width - 1 : column - 1) + side(column)) / 4;
}

// Returns what a cell keeps beside its radiance. The map must have its CDFs.
RM_FUNCTION float cell_probability(const Environment& map, uint32_t column, uint32_t row) {
    return entry_probability(map.row_cdf, map.height + 1, row) *
           entry_probability(map.cell_cdfs + static_cast<uint64_t>(row) * map.width, map.width,
                             column);
}

class MapCell {
  public:
    RM_FUNCTION MapCell(const Environment& map, uint32_t column, uint32_t row) {
        const uint32_t left = column == 0 ? map.width - 1 : column - 1;
        const Vec4* bottom = map.texels + static_cast<uint64_t>(row) * map.width;
        const Vec4* top = row == 0 ? bottom : bottom - map.width;
        const Vec4 own = load_constant(bottom + column);
        corners_[0] = load_constant(top + left).xyz;
        corners_[1] = load_constant(top + column).xyz;
        corners_[2] = load_constant(bottom + left).xyz;
        corners_[3] = own.xyz;
        float total = 0;
        for (int i = 0; i < 4; ++i)
            total += weights_[i] = sampling_weight(corners_[i], map.dim_level);
        for (float& weight : weights_) weight = total > 1e-30f ? weight * (4 / total) : 1;
        const float per_area = row == 0 || row == map.height ? 2 * own.w : own.w;
        density_ = per_area * static_cast<float>(map.width) * static_cast<float>(map.height) /
                   (2 * kPi * kPi);
    }

    // A point runs from (0, 0) at the cell's top left to (1, 1) at its bottom right.
    RM_FUNCTION Vec3 radiance(Vec2 point) const { return blend(corners_, point); }

    RM_FUNCTION float pdf_solid_angle(Vec2 point, float sin_polar) const {
        return density_ * blend(weights_, point) / maximum(sin_polar, 1e-8f);
    }

    RM_FUNCTION Vec2 sample(Vec2 u) const {
        const float y = sample_linear(weights_[0] + weights_[1], weights_[2] + weights_[3], u.y);
        return {
            sample_linear(mix(weights_[0], weights_[2], y), mix(weights_[1], weights_[3], y), u.x),
            y};
    }

  private:
    template <class Value>
    RM_FUNCTION static Value blend(const Value* corners, Vec2 point) {
        return mix(mix(corners[0], corners[1], point.x), mix(corners[2], corners[3], point.x),
                   point.y);
    }

    Vec3 corners_[4];
    float weights_[4];  // normalized to a mean of 1
    float density_;
};

struct MapPoint {
    uint32_t column, row;  // of the cell
    Vec2 point;            // within the cell
    float sin_polar;
};

RM_FUNCTION MapPoint map_point_towards(const Environment& map, Vec3 direction) {
    const float sin_polar = sqrtf(square(direction.x) + square(direction.y));
    const float u = 0.5f - turns_to({direction.x, direction.y}) + map.rotation_turns;
    const float v = 2 * turns_to({direction.z, sin_polar});
    const float x = clamp(u - floorf(u), 0, 1) * static_cast<float>(map.width) + 0.5f;
    const float y = clamp(v, 0, 1) * static_cast<float>(map.height) + 0.5f;
    const auto column = static_cast<uint32_t>(x);
    const auto row = static_cast<uint32_t>(y);
    return {column < map.width ? column : 0,
            row,
            {x - static_cast<float>(column), y - static_cast<float>(row)},
            sin_polar};
}

RM_FUNCTION EnvironmentLight environment_towards(const Environment& map, Vec3 direction) {
    if (map.width == 0) return {direction, map.color, 0};
    const MapPoint at = map_point_towards(map, direction);
    const MapCell cell(map, at.column, at.row);
    return {direction, map.color * cell.radiance(at.point),
            cell.pdf_solid_angle(at.point, at.sin_polar)};
}

// Samples a direction roughly in proportion to its radiance. The environment must have a map.
RM_FUNCTION EnvironmentLight sample_environment(const Environment& map, FixedPair u) {
    const DiscreteSample row = sample_discrete(map.row_cdf, map.row_guide, map.height + 1, u.y);
    const uint64_t first = static_cast<uint64_t>(row.index) * map.width;
    const DiscreteSample column =
        sample_discrete(map.cell_cdfs + first, map.cell_guides + first, map.width, u.x);
    const MapCell cell(map, column.index, row.index);
    const Vec2 point = cell.sample(to_unit(FixedPair{column.remainder, row.remainder}));

    const auto height = static_cast<float>(map.height);
    const float top = static_cast<float>(row.index) - 0.5f;
    const float y = mix(maximum(top, 0.0f), minimum(top + 1, height), point.y);
    const float x = static_cast<float>(column.index) - 0.5f + point.x;
    const Vec2 polar = on_circle(0.5f * y / height);
    const Vec2 around = on_circle(0.5f - x / static_cast<float>(map.width) + map.rotation_turns);
    return {{polar.y * around.x, polar.y * around.y, polar.x},
            map.color * cell.radiance(point),
            cell.pdf_solid_angle(point, polar.y)};
}

}  // namespace raymill
