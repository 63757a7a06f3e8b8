// Tone mapping converts radiance to display values. It applies only to the colour in PNG files.
#pragma once

#include "kernels/enums.h"
#include "kernels/math/vector.h"

namespace raymill {

struct Tone {
    ToneCurve curve;
    float gain;  // 2^exposure
};

// Khronos' PBR Neutral: base colours come through unchanged, and highlights fade to white.
RM_FUNCTION Vec3 pbr_neutral(Vec3 color) {
    constexpr float kKnee = 0.76f;
    const float least = -largest(-color);
    color = color - splat(least < 0.08f ? least - 6.25f * least * least : 0.04f);
    const float peak = largest(color);
    if (peak <= kKnee) return color;
    const float new_peak = 1 - square(1 - kKnee) / (peak + 1 - 2 * kKnee);
    return mix(splat(new_peak), color * (new_peak / peak), 1 / (0.15f * (peak - new_peak) + 1));
}

// Narkowicz's fit of the ACES filmic curve.
RM_FUNCTION float aces(float value) {
    const float x = 0.6f * value;
    return x * (2.51f * x + 0.03f) / (x * (2.43f * x + 0.59f) + 0.14f);
}

RM_FUNCTION float to_srgb(float linear) {
    return linear <= 0.0031308f ? 12.92f * linear : 1.055f * powf(linear, 1 / 2.4f) - 0.055f;
}

// Returns sRGB values, which the caller must clip to [0, 1].
RM_FUNCTION Vec3 to_display(const Tone& tone, Vec3 radiance) {
    Vec3 c = minimum(radiance * tone.gain, splat(1e9f));
    if (tone.curve == ToneCurve::reinhard) c = {c.x / (1 + c.x), c.y / (1 + c.y), c.z / (1 + c.z)};
    if (tone.curve == ToneCurve::aces) c = {aces(c.x), aces(c.y), aces(c.z)};
    if (tone.curve == ToneCurve::pbr_neutral) c = pbr_neutral(c);
    return {to_srgb(c.x), to_srgb(c.y), to_srgb(c.z)};
}

}  // namespace raymill
