// The enumerations that the kernels share with the host. Each is declared only here.
#pragma once

#include <cstdint>

namespace raymill {

enum class Projection : std::uint32_t { pinhole, orthographic, equirectangular, fisheye };

enum class PixelFilter : std::uint32_t { box, gaussian, blackman_harris };

enum class ToneCurve : std::uint32_t { srgb, reinhard, aces, pbr_neutral, agx };

// How one channel of a pixel is stored. A float holds the value as it is. The integers are those of
// PNG, and docs/passes.md says how each pass is mapped to them. No file has `integer`, which holds
// an id in 32 bits.
enum class SampleType : std::uint8_t { byte, word, half, single, integer };

// How a texture continues outside the unit square.
enum class Wrap : std::uint8_t { repeat, clamp, mirror };

// The properties of a material that a texture can drive.
enum class Property : std::uint32_t {
    base_color,
    emission,
    specular_color,
    sheen_color,
    opacity,
    metallic,
    roughness,
    specular,
    transmission,
    clearcoat,
    clearcoat_roughness,
    sheen_roughness,
    normal,
    clearcoat_normal,
};

}  // namespace raymill
