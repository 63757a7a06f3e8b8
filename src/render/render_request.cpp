#include "render/render_request.h"

#include <span>

#include "bvh/convert.h"
#include "kernels/integrator/path.h"
#include "model/lens.h"
#include "render/frame_motion.h"

namespace raymill {
namespace {

float single(double value) { return static_cast<float>(value); }

// Short paths are never cut. That would save little, and an image whose paths all run to their end
// changes smoothly with its materials, which helps an optimiser and finite differences.
bool has_late_roulette(const RenderSettings& render) {
    return render.late_roulette || render.bounces <= kLateRouletteBounce;
}

}  // namespace

Camera to_camera(const CameraDescription& description, Double3 origin) {
    const Lens& lens = description.lens;
    return {to_float(description.camera_to_world.position - origin),
            linear_part(description.camera_to_world),
            lens.model,
            single(lens.fx),
            single(lens.fy),
            single(lens.cx),
            single(lens.cy),
            single(lens.skew),
            lens.model == Projection::pinhole && !lens.distortion.empty(),
            distortion_of(lens),
            single(lens.aperture_radius),
            single(lens.focus_distance)};
}

DisplayTransform to_display_transform(const RenderSettings& render) {
    const Vec3 background = to_float(render.background.value_or(Double3{}));
    return {{render.tone_curve, single(std::exp2(render.exposure))},
            {to_srgb(background.x), to_srgb(background.y), to_srgb(background.z)},
            render.depth_scale};
}

std::vector<ViewGroup> group_views(const BatchRequest& batch, Double3 origin, bool has_flow) {
    constexpr std::size_t kMostPixels = std::size_t{1} << 30;
    const RenderSettings& render = batch.settings;
    const auto moves = [](const FrameView& view) { return view.motion != nullptr; };
    const std::size_t most_views = has_flow || std::ranges::any_of(batch.views, moves)
                                       ? 1
                                       : kMostPixels / render.width / render.height;
    std::vector<ViewGroup> groups;
    for (std::size_t first = 0; first < batch.views.size(); first += most_views) {
        const auto views =
            std::span(batch.views).subspan(first, std::min(most_views, batch.views.size() - first));
        ViewGroup& group = groups.emplace_back();
        group.params = {to_camera(views[0].camera, origin),
                        views[0].noise_key,
                        render.width,
                        render.height,
                        render.samples,
                        render.bounces,
                        render.clamp ? single(*render.clamp) : kFarthest,
                        render.filter,
                        to_display_transform(render),
                        nullptr,
                        static_cast<uint32_t>(views.size()),
                        has_late_roulette(render),
                        single(render.label_opacity)};
        group.first = views.data();
        if (views[0].motion && !views[0].motion->cameras.empty()) {
            for (const CameraDescription& key : views[0].motion->cameras)
                group.camera_keys.push_back(to_camera(key, origin));
            group.params.camera_segments = static_cast<uint32_t>(group.camera_keys.size() - 1);
        }
        if (views.size() == 1 && views[0].image == 0) continue;
        group.views.reserve(views.size());
        for (const FrameView& view : views)
            group.views.push_back({to_camera(view.camera, origin), view.image, view.noise_key});
    }
    return groups;
}

}  // namespace raymill
