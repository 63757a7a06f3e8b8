// The lean kernels, and the GPU's short cuts, must give what the general code gives.
#include <fmt/core.h>

#include "kernels/integrator/megakernel.h"
#include "support/render.h"

namespace raymill::test {
namespace {

// Objects of every shading class stand on a floor, with a decal that lies in the floor's plane.
Job job_of_classes(const Scratch& scratch, const std::string& lighting,
                   const std::vector<std::string>& overrides = {}) {
    scratch.write("map.exr", make_exr(8, 8, [](uint32_t x, uint32_t y) {
                      return Double3{0.3 + 0.05 * x, 0.3 + 0.05 * y, 0.9};
                  }));
    const std::string job = fmt::format(R"({{"scene": {{
        "materials": {{
            "matte": {{"specular": 0}}, "red": {{"base_color": [0.9, 0.1, 0.1], "specular": 0}},
            "metal": {{"metallic": 1, "roughness": 0.3}},
            "mapped": {{"base_color": {{"texture": "map.exr"}}, "normal": {{"texture": "map.exr"}}}},
            "veil": {{"opacity": 0.5}}, "coated": {{"clearcoat": 1}},
            "glass": {{"transmission": 1, "roughness": 0}}}},
        "objects": {{
            "floor": {{"shape": "rectangle", "scale": 90, "rotation": [0, 0, 20], "material": "matte"}},
            "decal": {{"shape": "rectangle", "scale": 0.7, "material": "red"}},
            "a": {{"shape": "sphere", "scale": 0.3, "position": [0.6, 0, 0.3], "material": "metal"}},
            "b": {{"shape": "sphere", "scale": 0.3, "position": [-0.6, 0, 0.3], "material": "mapped"}},
            "c": {{"shape": "cube", "scale": 0.2, "position": [0, -0.6, 0.2], "material": "veil"}},
            "d": {{"shape": "cube", "scale": 0.2, "position": [0, 0.6, 0.2], "material": "coated"}},
            "e": {{"shape": "sphere", "scale": 0.2, "position": [0, 0, 0.2], "material": "glass"}}}},
        {}, "camera": {{"position": [0.8, -2, 1.5], "look_at": [0, 0, 0.1]}}}},
        "render": {{"width": 48, "height": 32, "spp": 64}}}})",
                                        lighting);
    return load_job(scratch.write("job.json", job), overrides);
}

const std::vector<std::string> kLightings = {
    R"("environment": {"file": "map.exr"})",
    R"("lights": {"key": {"type": "sun", "elevation": 50}})"};

template <uint32_t shading_class>
Shading shade_as(const SceneView& scene, const RenderParams& params, const Sampler& sampler,
                 const Hit& hit, Path& path) {
    constexpr KernelFeatures kOwn = features_of_class(shading_class);
    if (uses(scene.features, feature::of_interiors))
        return shade<kOwn | feature::of_lighting | feature::of_interiors>(scene, params, sampler, 0,
                                                                          hit, path);
    return uses(scene.features, feature::of_lighting)
               ? shade<kOwn | feature::of_lighting>(scene, params, sampler, 0, hit, path)
               : shade<kOwn>(scene, params, sampler, 0, hit, path);
}

TEST_CASE("each material is shaded by its class's kernel as by the general one") {
    constexpr std::array kShaders = {shade_as<0>, shade_as<1>, shade_as<2>, shade_as<3>};
    for (const std::string& lighting : kLightings) {
        const Scratch scratch;
        const Job job = job_of_classes(scratch, lighting);
        const auto snapshot = snapshot_of(job.scene);
        const SceneView scene = snapshot->view();
        const RenderRequest request = request_for(job, 0, {});
        const RenderParams params =
            group_views({job.render, {{request.camera}}}, snapshot->geometry->origin)[0].params;
        uint32_t classes = 0;
        int wrong = 0;
        for (uint32_t pixel = 0; pixel < params.pixel_count(); ++pixel) {
            const Sampler sampler(1, pixel, 0);
            Path general = start_path(params, sampler, pixel);
            Path lean = general;
            const Hit hit = next_hit<feature::all>(scene, sampler, 0, general);
            if (hit.instance == kNoInstance) continue;
            const uint32_t material =
                material_of(scene.geometry.instances[hit.instance], hit.triangle);
            const uint32_t own = scene.materials.details[material].shading_class;
            classes |= 1u << own;
            const Shading expected = shade<feature::all>(scene, params, sampler, 0, hit, general);
            const Shading found = kShaders.at(own)(scene, params, sampler, hit, lean);
            const auto differ = [](Vec3 a, Vec3 b) { return length(a - b) > 1e-5f * length(b); };
            wrong += found.continues != expected.continues ||
                     found.has_shadow != expected.has_shadow ||
                     differ(found.shadow.radiance, expected.shadow.radiance) ||
                     differ(lean.throughput, general.throughput) ||
                     differ(lean.ray.direction, general.ray.direction);
        }
        CHECK(classes == 15);
        CHECK(wrong == 0);
    }
}

TEST_CASE("paths that are sorted by class give the image of the CPU" * doctest::test_suite("gpu")) {
    for (const std::string& lighting : kLightings) {
        const Scratch scratch;
        job_of_classes(scratch, lighting);
        const auto mean_on = [&](Backend backend) {
            return mean_color(render_file(backend, scratch / "job.json"));
        };
        CHECK(mean_on(Backend::gpu) == near(mean_on(Backend::cpu), 0.002));
    }
}

// A wave of 15 paths has too few samples of a pixel for beams.
TEST_CASE("camera rays find the same surfaces as beams and one by one" *
          doctest::test_suite("gpu")) {
    const Scratch scratch;
    for (const char* camera : {"scene.camera.fov_x=50", "scene.camera.model=equirectangular"}) {
        const Job job = job_of_classes(scratch, kLightings[0], {"render.bounces=0", camera});
        const std::vector<PassFormat> passes = {{PassType::albedo, SampleType::single, 3},
                                                {PassType::normal_filtered, SampleType::single, 3}};
        const auto beams = render_images(*open_cuda_renderer({}), job, passes);
        const auto rays = render_images(*open_cuda_renderer({.wave_paths = 30}), job, passes);
        for (std::size_t i = 0; i < passes.size(); ++i) CHECK(beams[i].bytes == rays[i].bytes);
    }
}

// Each scattering finds the walls' own light again, so n bounces give 1 + a + ... + a^n.
TEST_ON_EACH_BACKEND("a glowing closed room has the light of exactly its number of bounces") {
    constexpr double kAlbedo = 0.95;
    for (const int bounces : {11, 12, 13, 40}) {
        const FloatImage image =
            render(backend, R"({"scene": {
            "materials": {"wall": {"base_color": 0.95, "specular": 0, "emission": 1, "double_sided": true}},
            "objects": {"room": {"shape": "cube", "material": "wall"}},
            "camera": {"position": [0.1, -0.2, 0.3], "look_at": [0, 1, 0]}}, "render": {"clamp": null}})",
                   {"render.spp=64", fmt::format("render.bounces={}", bounces)});
        const double expected = (1 - std::pow(kAlbedo, bounces + 1)) / (1 - kAlbedo);
        CHECK(mean_color(image) == near(grey(expected), 0.01));
    }
}

}  // namespace
}  // namespace raymill::test
