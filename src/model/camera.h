// A camera, and the settings that all frames of a job share. docs/scenes.md and docs/jobs.md
// explain each field.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/affine.h"
#include "image/exr.h"
#include "kernels/enums.h"

namespace raymill {

struct Lens {
    Projection model = Projection::pinhole;
    double fx = 1, fy = 1, cx = 0, cy = 0, skew = 0;  // The entries of K.
    std::vector<double> distortion;  // OpenCV's coefficients, or none. A fisheye has four.
    double aperture_radius = 0;
    double focus_distance = 0;

    bool operator==(const Lens&) const = default;
};

struct CameraDescription {
    Affine camera_to_world;  // The axes are OpenCV's: x right, y down, z forward.
    Lens lens;

    bool operator==(const CameraDescription&) const = default;
};

struct RenderSettings {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t samples = 0;
    std::uint32_t bounces = 0;
    std::optional<double> clamp;
    PixelFilter filter = PixelFilter::box;
    double label_opacity = 0.5;
    std::uint32_t tracks = 256;  // the number of points, if the outputs have tracks

    // A dataset that a version before 0.4.0 started keeps that version's Russian roulette, so that
    // all its frames have the same noise. No key of a job sets this.
    bool late_roulette = false;

    ToneCurve tone_curve = ToneCurve::srgb;
    double exposure = 0;                // In stops.
    std::optional<Double3> background;  // PNG and JPEG colour are blended over this colour.
    double depth_scale = 0;
    std::uint32_t jpeg_quality = 95;
    bool exr_float = false;
    ExrCompression exr_compression = ExrCompression::zip;

    bool is_lossy() const { return exr_compression >= ExrCompression::dwaa; }
    bool operator==(const RenderSettings&) const = default;
};

}  // namespace raymill
