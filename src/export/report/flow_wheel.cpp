#include "export/report/flow_wheel.h"

#include <algorithm>
#include <array>

#include "kernels/film/pass_buffer.h"

namespace raymill {
namespace {

// The wheel starts at red for flow to the right, and goes on clockwise in the image. Unlike
// Middlebury's it has no jumps, which would turn rounding into speckles.
Vec3 hue_at(float turns) {
    constexpr std::array<Vec3, 7> kCorners = {
        {{1, 0, 0}, {1, 1, 0}, {0, 1, 0}, {0, 1, 1}, {0, 0, 1}, {1, 0, 1}, {1, 0, 0}}};
    constexpr std::array<float, 6> kSteps = {15, 6, 4, 11, 13, 6};
    float place = (turns - std::floor(turns)) * 55;
    std::size_t arc = 0;
    for (; arc + 1 < kSteps.size() && place >= kSteps[arc]; ++arc) place -= kSteps[arc];
    return mix(kCorners[arc], kCorners[arc + 1], place / kSteps[arc]);
}

}  // namespace

float usual_flow(const FloatImage& flow) {
    std::vector<float> lengths;
    for (std::size_t i = 0; i < flow.pixel_count(); i += flow.pixel_count() / 9973 + 1) {
        if (const float own = std::hypot(flow.values[4 * i], flow.values[4 * i + 1]); own > 0)
            lengths.push_back(own);
    }
    std::ranges::sort(lengths);
    return lengths.empty() ? 0 : lengths[lengths.size() * 98 / 100];
}

ByteImage flow_picture(const FloatImage& flow, float full) {
    ByteImage picture(flow.width, flow.height);
    for (std::size_t i = 0; i < flow.values.size(); i += 4) {
        const float right = flow.values[i], down = flow.values[i + 1];
        const float share = std::hypot(right, down) / std::max(full, 0.01f);
        const Vec3 hue = hue_at(std::atan2(down, right) / (2 * kPi));
        const Vec3 color =
            share <= 1 ? mix(splat(1), hue, share) : hue * std::max(1 / share, 0.75f);
        std::ranges::transform(std::array{color.x, color.y, color.z, 1.0f}, &picture.values[i],
                               [](float value) { return to_byte(value); });
    }
    return picture;
}

}  // namespace raymill
