#include "render/render_request.h"

#include "bvh/convert.h"

namespace raymill {
namespace {

float single(double value) { return static_cast<float>(value); }

Camera to_camera(const CameraDescription& description, Double3 origin) {
    const Lens& lens = description.lens;
    std::array<float, 8> coefficients{};
    std::transform(lens.distortion.begin(), lens.distortion.end(), coefficients.begin(), single);
    return {to_float(description.camera_to_world.position - origin),
            linear_part(description.camera_to_world),
            lens.model,
            single(lens.fx),
            single(lens.fy),
            single(lens.cx),
            single(lens.cy),
            single(lens.skew),
            !lens.distortion.empty(),
            reinterpret_bits<Distortion>(coefficients),
            single(lens.aperture_radius),
            single(lens.focus_distance)};
}

}  // namespace

DisplayTransform to_display_transform(const RenderSettings& render) {
    const Vec3 background = to_float(render.background.value_or(Double3{}));
    return {{render.tone_curve, single(std::exp2(render.exposure))},
            {to_srgb(background.x), to_srgb(background.y), to_srgb(background.z)},
            render.depth_scale};
}

RenderParams make_params(const RenderRequest& request, Double3 origin) {
    const RenderSettings& render = request.settings;
    return {to_camera(request.camera, origin),
            request.noise_key,
            render.width,
            render.height,
            render.samples,
            render.bounces,
            render.clamp ? single(*render.clamp) : kFarthest,
            render.filter,
            to_display_transform(render)};
}

}  // namespace raymill
