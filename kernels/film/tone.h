// Tone mapping converts radiance to display values. It applies only to the colour in PNG and JPEG
// files.
#pragma once

#include "kernels/enums.h"
#include "kernels/math/matrix.h"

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

// An S-curve over the stops from middle grey. The result is linear again.
RM_FUNCTION float agx_curve(float value) {
    const float stops = clamp(log2f(maximum(value, 1e-9f) / 0.18f), -10, 6.5f);
    const float straight = 0.1447f * stops;
    const float limit = stops < 0 ? 0.5646f : 0.7128f;
    const float bent = straight / powf(1 + powf(fabsf(straight) / limit, 1.511f), 1 / 1.511f);
    return powf(clamp(0.4895f + bent, 0, 1), 2.4f);
}

// Sobotka's AgX mixes the primaries, applies one curve to each, and unmixes them, so bright colours
// fade to white. The numbers are a least-squares fit to Blender's view transform of that name.
RM_FUNCTION Vec3 agx(Vec3 color) {
    const Mat3 inset = {Vec3{0.5735f, 0.3302f, 0.0963f}, Vec3{0.1198f, 0.7533f, 0.1269f},
                        Vec3{0.0929f, 0.1889f, 0.7182f}};
    const Mat3 outset = {Vec3{1.8189f, -0.6767f, -0.1422f}, Vec3{-0.2224f, 1.2875f, -0.0651f},
                         Vec3{-0.1820f, -0.2751f, 1.4571f}};
    const Vec3 mixed = inset * color;
    return outset * Vec3{agx_curve(mixed.x), agx_curve(mixed.y), agx_curve(mixed.z)};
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
    if (tone.curve == ToneCurve::agx) c = agx(c);
    return {to_srgb(c.x), to_srgb(c.y), to_srgb(c.z)};
}

}  // namespace raymill
