#include "frames/host_queries.h"

#include "bvh/convert.h"
#include "kernels/integrator/labels.h"
#include "render/render_request.h"
#include "scene/clearance.h"

namespace raymill {
namespace {

// With 256 steps in all, an opening of a fiftieth of a room's surface is seldom missed.
constexpr std::uint32_t kWalks = 16, kStepsOfWalk = 16;

class HostQueries : public SceneQueries {
  public:
    HostQueries(MeasuredScene scene, const RenderSettings& render)
        : scene_(std::move(scene)),
          width_(render.width),
          label_opacity_(static_cast<float>(render.label_opacity)),
          view_{.geometry = scene_.geometry->view(),
                .materials = scene_.materials->view(),
                .labels = scene_.geometry->labels.data()},
          has_arrays_(!scene_.materials->color_arrays.empty() ||
                      std::ranges::count(scene_.materials->texture_images, nullptr) > 0) {}

    Box box_of(const std::string& name) const override { return scene_.box_of(name); }

    std::optional<double> distance_down(Double3 point) const override {
        const Hit hit = first_hit({to_float(point - scene_.geometry->origin), {0, 0, -1}});
        return hit.instance == kNoInstance ? std::nullopt : std::optional<double>(hit.t);
    }

    Side side_seen(Double3 point, Double3 direction) const override {
        const Hit hit = first_hit({to_float(point - scene_.geometry->origin), to_float(direction)});
        if (hit.instance == kNoInstance) return Side::none;
        return hit.front != 0 ? Side::front : Side::back;
    }

    bool is_sealed(Double3 point) const override {
        if (scene_.has_lamps || scene_.geometry->emitter_slots > 0) return false;
        for (std::uint32_t walk = 0; walk < kWalks; ++walk) {
            if (reaches_sky(to_float(point - scene_.geometry->origin), Sampler(0, 0, walk)))
                return false;
        }
        return true;
    }

    bool is_clear(Double3 point, double radius) const override {
        return has_clearance(*scene_.geometry, point, radius);
    }

    InstancePass instance_pass(const CameraDescription& description,
                               const std::vector<std::string>& subject) const override {
        return [this, subject, camera = to_camera(description, scene_.geometry->origin)](
                   std::uint32_t pixel) -> std::uint32_t {
            const CameraRay start = camera_ray(camera, pixel_center({.width = width_}, pixel), {});
            if (!start.exists) return 0;
            const Hit hit = first_hit(start.ray);
            if (!shows_surface(view_, hit)) return 0;
            const std::uint32_t label =
                label_of(view_.geometry.instances[hit.instance], hit.triangle);
            const ObjectDescription& object = *scene_.record->objects[label].description;
            const auto is_named = [&](const std::string& name) { return object.is_named(name); };
            return subject.empty() || std::ranges::any_of(subject, is_named) ? object.id : 0;
        };
    }

  private:
    // Follows a random walk that scatters off opaque surfaces and goes straight through glass.
    bool reaches_sky(Vec3 start, const Sampler& sampler) const {
        Ray ray{start, sample_cone(2, to_unit(sampler.pair(0)))};
        for (std::uint32_t step = 1; step <= kStepsOfWalk; ++step) {
            const Hit hit = first_hit(ray);
            if (hit.instance == kNoInstance) return true;
            const SurfaceInteraction surface = surface_at(view_.geometry, ray, hit);
            const bool is_glass = view_.materials.bases[surface.material].transmission > 0;
            if (!is_glass) {
                const Vec3 local = sample_cosine_hemisphere(to_unit(sampler.pair(step)));
                ray.direction = normalize(transposed_times(basis_around(surface.normal), local));
            }
            ray.origin = offset_ray_origin(surface, ray.direction, is_glass);
        }
        return false;
    }

    Hit first_hit(const Ray& ray) const {
        if (has_arrays_) return trace<Query::closest>(view_.geometry, ray, kFarthest);
        return trace<Query::closest>(view_.geometry, ray, kFarthest,
                                     OpaqueEnough{view_.materials, label_opacity_});
    }

    MeasuredScene scene_;
    std::uint32_t width_;
    float label_opacity_;
    SceneView view_;

    // A caller's textures may be on a GPU, where the host cannot read their opacity.
    bool has_arrays_;
};

}  // namespace

std::unique_ptr<SceneQueries> query_scene(const MeasuredScene& scene,
                                          const RenderSettings& render) {
    if (!scene.geometry) return nullptr;
    return std::make_unique<HostQueries>(scene, render);
}

}  // namespace raymill
