// Connects a point of the world to the pixels that it shows in.
#pragma once

#include "kernels/film/projection.h"
#include "kernels/gradient/smooth_term.h"

namespace raymill {

// Returns the pinhole that sees the scene as one point of a camera's aperture does.
RM_FUNCTION Camera through_aperture(Camera camera, Vec2 lens) {
    if (camera.aperture_radius == 0) return camera;
    const Vec2 around = on_circle(lens.y);
    const Vec3 offset = Vec3{around.x, around.y, 0} * (camera.aperture_radius * sqrtf(lens.x));
    camera.position += camera.camera_to_world * offset;
    camera.cx += (camera.fx * offset.x + camera.skew * offset.y) / camera.focus_distance;
    camera.cy += camera.fy * offset.y / camera.focus_distance;
    camera.aperture_radius = 0;
    return camera;
}

struct ImagePoint {
    // The point need not be in view.
    RM_FUNCTION ImagePoint(const Camera& camera, Vec3 point) {
        const Vec3 local = transposed_times(camera.camera_to_world, point - camera.position);
        pixel = project(camera, local);
        const float step = length(local) / 512;
        RM_KEEP_LOOP
        for (uint32_t axis = 0; axis < 3; ++axis) {
            const Vec2 after = project(camera, local + unit_vector(axis) * step);
            const Vec2 before = project(camera, local - unit_vector(axis) * step);
            const Vec3 along = camera.camera_to_world * unit_vector(axis) / (2 * step);
            right += along * (after.x - before.x);
            down += along * (after.y - before.y);
        }
        const CameraRay own = camera_ray(camera, pixel, {});
        ray = own.ray;
        distance = length(point - ray.origin);
        is_ahead = own.exists && dot(point - ray.origin, ray.direction) > 0.9999f * distance;
    }

    Vec2 pixel;
    Vec3 right{}, down{};  // the gradients of its two coordinates, in the world
    Ray ray;
    float distance;
    bool is_ahead;  // The ray does lead to the point.
};

// Returns the density with which sample_filter gives this offset.
RM_FUNCTION float filter_density(PixelFilter filter, Vec2 offset) {
    if (filter == PixelFilter::box) return 1;
    if (filter == PixelFilter::gaussian) {
        const float exponent = (square(offset.x) + square(offset.y)) / (2 * square(kGaussianSigma));
        return exponent < 8 ? expf(-exponent) / (2 * kPi * square(kGaussianSigma)) : 0;
    }
    const auto window = [](float pixels) {
        const float c = on_circle(pixels / kBlackmanHarrisWidth).x;
        const float value =
            0.35875f + 0.48829f * c + 0.14128f * (2 * c * c - 1) + 0.01168f * c * (4 * c * c - 3);
        return 2 * fabsf(pixels) < kBlackmanHarrisWidth ? value / (0.35875f * kBlackmanHarrisWidth)
                                                        : 0;
    };
    return window(offset.x) * window(offset.y);
}

// Returns the gradient of the loss with respect to the radiance and the coverage at a point of an
// image, for each unit of area. `first` is that image's first pixel.
RM_FUNCTION Vec4 adjoint_at(const GeometrySums& sums, const ViewPixel& first, Vec2 point) {
    const RenderParams& params = first.params;
    const int reach = params.filter == PixelFilter::box ? 0 : 2;
    if (!(fabsf(point.x) + fabsf(point.y) < 1e6f)) return {};
    Vec4 total{};
    RM_KEEP_LOOP
    for (int i = 0; i < (2 * reach + 1) * (2 * reach + 1); ++i) {
        const auto x =
            static_cast<uint32_t>(static_cast<int>(floorf(point.x)) + i % (2 * reach + 1) - reach);
        const auto y =
            static_cast<uint32_t>(static_cast<int>(floorf(point.y)) + i / (2 * reach + 1) - reach);
        if (x >= params.width || y >= params.height) continue;
        const uint32_t pixel = y * params.width + x;
        const Vec2 center = pixel_center(params, pixel);
        total = total + color_adjoint(sums.scene, sums.view.adjoints, params, pixel,
                                      first.in_buffers + pixel) *
                            filter_density(params.filter, {point.x - center.x, point.y - center.y});
    }
    return total;
}

}  // namespace raymill
