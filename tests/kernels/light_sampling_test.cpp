#include "bvh/convert.h"
#include "kernels/geometry/surface.h"
#include "kernels/geometry/traversal.h"
#include "loader/cdf.h"
#include "support/render.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

SceneSnapshot scene_from(const std::string& json, const std::vector<std::string>& overrides = {}) {
    const Scratch scratch;
    scratch.write("sky.exr", make_exr(32, 16, [](uint32_t x, uint32_t y) {
                      if (x == 0 && y == 5) return grey(300);  // a sun on the seam
                      return y > 12 ? grey(0) : Double3{0.1 * x, 0.2 * y, 1};
                  }));
    std::vector<std::string> all = overrides;
    all.emplace_back("scene.camera.distance=1");
    return *snapshot_of(load_job(scratch.write("scene.json", json), all).scene);
}

TEST_CASE("chi-square: an environment map is sampled with the density that it reports") {
    const SceneSnapshot scene =
        scene_from(R"({"environment": {"file": "sky.exr", "rotation": 45}})");
    const auto sample = [&](Random& random) {
        return sample_environment(scene.environment, random.fixed_pair()).direction;
    };
    const auto pdf = [&](Vec3 v) { return environment_towards(scene.environment, v).pdf; };
    CHECK(chi_square_on_sphere(sample, pdf) > kSignificance);
}

TEST_CASE("a sample of a map carries the radiance of its direction, and a bounded weight") {
    const SceneSnapshot scene =
        scene_from(R"({"environment": {"file": "sky.exr", "rotation": -200}})");
    Random random;
    double worst_error = 0;
    double heaviest = 0;
    double total = 0;
    for (int i = 0; i < 20'000; ++i) {
        const EnvironmentLight light = sample_environment(scene.environment, random.fixed_pair());
        const Vec3 seen = environment_towards(scene.environment, light.direction).radiance;
        worst_error = std::max<double>(worst_error, length(seen - light.radiance));
        heaviest = std::max<double>(heaviest, average(light.radiance) / light.pdf);
        total += average(light.radiance) / light.pdf;
    }
    CHECK(worst_error < 0.01);
    // The dimmest sky keeps an eighth of its share.
    CHECK(heaviest < 8.5 * total / 20'000);
}

TEST_CASE("chi-square: so are maps of a texel or two, and one with a sun at a pole") {
    for (const auto& [width, height] : {std::pair{1u, 1u}, {2u, 1u}, {1u, 2u}, {8u, 4u}}) {
        FloatImage image(width, height);
        std::fill(image.values.begin(), image.values.end(), 1.0f);
        image.values[0] = 90;
        const EnvironmentMap map = prepare_environment(image);
        Environment sky{.color = splat(1)};
        map.describe(sky, [](const auto& values) { return values.data(); });
        const auto sample = [&](Random& random) {
            return sample_environment(sky, random.fixed_pair()).direction;
        };
        const auto pdf = [&](Vec3 v) { return environment_towards(sky, v).pdf; };
        CHECK(chi_square_on_sphere(sample, pdf) > kSignificance);
    }
}

TEST_CASE("every sample of a one-texel sun has the same weight") {
    FloatImage image(64, 32);
    std::fill_n(image.at(9, 16), 3, 1000.0f);
    const EnvironmentMap map = prepare_environment(image);
    Environment sky{.color = splat(1)};
    map.describe(sky, [](const auto& values) { return values.data(); });
    const double irradiance = 1000 * (2 * kPi / 64) * std::sin(kPi / 32);  // times its solid angle
    Random random;
    double worst = 0;
    for (int i = 0; i < 5000; ++i) {
        const EnvironmentLight light = sample_environment(sky, random.fixed_pair());
        worst = std::max(worst, std::abs(light.radiance.x / light.pdf / irradiance - 1));
    }
    CHECK(worst < 0.02);
}

TEST_CASE("a guide changes no pick") {
    Random random;
    for (const uint32_t count : {1u, 2u, 7u, 513u, 1024u}) {
        std::vector<double> weights(count);
        for (double& weight : weights)
            weight = random.unit() < 0.3f ? 0 : std::pow(10, random.between(-6, 3));
        const std::vector<uint32_t> starts = build_cdf(weights);
        const std::vector<uint32_t> guide = build_guide_table(starts);
        std::vector<uint32_t> numbers;
        for (uint32_t i = 0; i < count; ++i) {
            const auto edge = static_cast<uint32_t>((uint64_t{i} << 32) / count);
            numbers.insert(numbers.end(),
                           {starts[i] - 1, starts[i], edge - 1, edge, edge + 1, random.bits()});
        }
        CHECK(std::all_of(numbers.begin(), numbers.end(), [&](uint32_t number) {
            const auto expected =
                std::upper_bound(starts.begin(), starts.end(), number) - starts.begin() - 1;
            return sample_discrete(starts.data(), guide.data(), count, number).index == expected;
        }));
    }
}

TEST_CASE("chi-square: emitters are sampled with the density that MIS assumes") {
    const SceneSnapshot scene = scene_from(R"({
        "materials": {"dim": {"emission": 1}, "bright": {"emission": [9, 2, 1], "double_sided": true}},
        "objects": {
            "above": {"shape": "rectangle", "material": "dim", "rotation": [170, 0, 20], "position": [0.3, 0, 1], "scale": 2},
            "below": {"shape": "rectangle", "material": "bright", "rotation": [185, 0, 0], "position": [0, 0.2, -1]}}})");
    const SceneView view = scene.view();
    const Vec3 from = to_float(-scene.geometry->origin);
    const auto sample = [&](Random& random) {
        return sample_lights<feature::all>(view.lights, view.materials, view.geometry, from,
                                           random.fixed_pair())
            .direction;
    };
    const auto pdf = [&](Vec3 direction) {
        const Hit hit = trace<Query::closest>(view.geometry, {from, direction}, kFarthest);
        if (hit.instance == kNoInstance) return 0.0f;
        const SurfaceInteraction surface = surface_at(view.geometry, {from, direction}, hit);
        return emitter_density(view.lights, view.geometry, hit) * square(hit.t) /
               std::abs(dot(surface.normal, direction));
    };
    CHECK(chi_square_on_sphere(sample, pdf) > kSignificance);
}

TEST_CASE("chi-square: area lights and suns are sampled with the density that MIS assumes") {
    const SceneSnapshot scene = scene_from(R"({"lights": {
        "panel": {"type": "area", "size": [3, 1], "position": [0.5, 0.2, 1], "look_at": [0, 1, 0], "roll": 20},
        "sun": {"type": "sun", "angle": 50, "elevation": -20, "irradiance": 2}}})");
    const SceneView view = scene.view();
    const auto sample = [&](Random& random) {
        return sample_lights<feature::all>(view.lights, view.materials, view.geometry, {},
                                           random.fixed_pair())
            .direction;
    };
    const auto pdf = [&](Vec3 v) {
        return intersect_light(scene.lights->lights[0], {{}, v}, kFarthest).pdf +
               intersect_light(scene.lights->lights[1], {{}, v}, kFarthest).pdf;
    };
    CHECK(chi_square_on_sphere(sample, pdf) > kSignificance);
}

TEST_CASE("the tree has each light's intensity, and distant lights share the samples by power") {
    const SceneSnapshot scene = scene_from(R"({"lights": {
        "a": {"type": "point", "position": [0, 0, 0], "intensity": 1},
        "b": {"type": "point", "position": [1, 0, 0], "intensity": 3},
        "c": {"type": "point", "position": [2, 0, 0], "intensity": 0},
        "d": {"type": "area", "position": [0, 0, 1], "size": [1, 2], "radiance": 4},
        "e": {"type": "spot", "position": [0, 0, 1], "angle": 180, "blend": 0, "intensity": 8}}})");
    REQUIRE(scene.lights->nodes.size() == 7);  // The dark light is left out.
    CHECK(scene.lights->nodes[0].intensity == near(1 + 3 + 2 * 4 + 8, 1e-4));

    const char* json =
        R"({"environment": {"file": "sky.exr"}, "lights": {"a": {"type": "point", "position": [0, 0, 0]}}})";
    CHECK(scene_from(json, {"scene.lights.a.intensity=1e-6"}).lights->environment_probability ==
          near(0.9, 1e-6));
    CHECK(scene_from(json, {"scene.lights.a.intensity=1e6"}).lights->environment_probability ==
          near(0.1, 1e-6));
}

}  // namespace
}  // namespace raymill::test
