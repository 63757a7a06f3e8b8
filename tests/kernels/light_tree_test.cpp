#include <fmt/core.h>

#include "base/json.h"
#include "bvh/convert.h"
#include "kernels/integrator/megakernel.h"
#include "support/render.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

struct LitScene {
    explicit LitScene(const Json& json) {
        const Scratch scratch;
        scratch.write("sky.exr", make_exr(16, 8, [](uint32_t x, uint32_t y) {
                          return grey(x == 3 && y == 2 ? 40 : 1 + 0.2 * x);
                      }));
        snapshot = snapshot_of(
            load_job(scratch.write("scene.json", json.dump()), {"scene.camera.distance=1"}).scene);
        view = snapshot->view();
        origin = to_float(-snapshot->geometry->origin);
    }

    // The receiver stands at the scene's origin.
    double chi_square_against(Vec3 normal, const std::function<float(const Path&)>& pdf) const {
        const uint32_t packed = pack_normal(normal);
        const auto sample = [&](Random& random) -> std::optional<Vec3> {
            const LightSample light =
                sample_lights<feature::all>(view.lights, view.materials, view.geometry, origin,
                                            random.fixed_pair(), unpack_normal(packed));
            return light.pdf > 0 ? std::optional(light.direction) : std::nullopt;
        };
        return chi_square_on_sphere(sample, [&](Vec3 direction) {
            return pdf({{origin, direction}, 1, splat(1), kOpenAir, {packed, 0, {}}});
        });
    }

    Renderer::SharedSnapshot snapshot;
    SceneView view{};
    Vec3 origin{};
};

// Inverts the power heuristic, for a BSDF density of 1.
float light_pdf_of(float bsdf_weight) { return std::sqrt(1 / bsdf_weight - 1); }

Json around_origin(Random& random, float distance) {
    const Vec3 at = normalize(random.in_cube()) * distance;
    return {at.x, at.y, at.z};
}

TEST_CASE("chi-square: the tree samples area lights with the density that MIS assumes") {
    Random random;
    Json scene = {{"lights", {{"sun", {{"type", "sun"}, {"angle", 60}}}}}};
    for (int i = 0; i < 12; ++i)
        scene["lights"][fmt::format("panel{}", i)] = {
            {"type", "area"},
            {"position", around_origin(random, random.between(1, 3))},
            {"look_at", around_origin(random, 0.7f)},
            {"radiance", random.between(0.2f, 3)}};
    const LitScene lit(scene);
    REQUIRE(uses(lit.view.features, feature::light_tree));
    for (const Vec3 normal : {Vec3{}, Vec3{0.6f, 0, 0.8f}}) {
        CHECK(lit.chi_square_against(normal, [&](const Path& path) {
            float pdf = 0;
            for_each_light_along<feature::all>(lit.view, path, kFarthest,
                                               [&](const Light& /*light*/, const LightHit& /*hit*/,
                                                   float weight) { pdf += light_pdf_of(weight); });
            return pdf;
        }) > kSignificance);
    }
}

TEST_CASE("chi-square: so it does for triangles, also where several share a leaf") {
    for (const char* shape : {"cube", "sphere"}) {
        const LitScene lit(Json::parse(fmt::format(
            R"({{"materials": {{"glow": {{"emission": 1, "double_sided": true}}}},
                "lights": {{"bulb": {{"type": "point", "position": [0, 0, 0.5], "intensity": 0.1}}}},
                "objects": {{"shell": {{"shape": "{}", "material": "glow", "scale": [1, 2, 1.5], "position": [0.3, 0.5, -0.2]}}}}}})",
            shape)));
        REQUIRE(uses(lit.view.features, feature::light_tree));
        CHECK(lit.chi_square_against({0, 0.6f, 0.8f}, [&](const Path& path) {
            const Hit hit = trace<Query::closest>(lit.view.geometry, path.ray, kFarthest);
            return light_pdf_of(emitter_weight<feature::all>(
                lit.view, surface_at(lit.view.geometry, path.ray, hit), path, hit));
        }) > kSignificance);
    }
}

TEST_CASE("chi-square: a sky and its overlapping portals are sampled as one mixture") {
    for (const char* sky : {R"({"color": 2})", R"({"file": "sky.exr"})"}) {
        const LitScene lit(Json::parse(fmt::format(R"({{"environment": {}, "lights": {{
            "near": {{"type": "portal", "position": [1, 0, 0.5], "size": [2, 1]}},
            "far": {{"type": "portal", "position": [2, 1, 1], "size": 2, "roll": 30}}}}}})",
                                                   sky)));
        CHECK(lit.chi_square_against({0, 0, 1}, [&](const Path& path) {
            const float of_map =
                environment_towards(lit.view.lights.environment, path.ray.direction).pdf;
            return sky_pdf<feature::all>(lit.view.lights, path, of_map);
        }) > kSignificance);
    }
}

TEST_CASE("the tree can choose every light that reaches a point, and seldom wastes a sample") {
    Random random;
    Json scene;
    for (int i = 0; i < 200; ++i) {
        Json& light = scene["lights"][fmt::format("lamp{}", i)] = {
            {"type", std::array{"point", "spot", "area"}[i % 3]},
            {"position", around_origin(random, random.between(1, 30))}};
        if (i % 3 > 0) light["look_at"] = around_origin(random, 20);
        if (i % 3 == 1) light["angle"] = random.between(1, 180);
    }
    const LitScene lit(scene);
    const LightTable& table = *lit.snapshot->lights;
    int unreachable = 0;
    double useful = 0;
    constexpr int kReceivers = 300;
    for (int i = 0; i < kReceivers; ++i) {
        const Vec3 normal = normalize(random.in_cube());
        const Receiver receiver{random.in_cube() * 20, unpack_normal(pack_normal(normal))};
        for (uint32_t leaf = 0; leaf < table.nodes.size(); ++leaf) {
            if (table.nodes[leaf].light_count == 0) continue;
            const Light& light = table.lights[table.nodes[leaf].first_light];
            const LightSample sample = light.kind == LightKind::point
                                           ? sample_point(light, receiver.position)
                                           : sample_flat(light, receiver.position, random.pair());
            if (!(sample.scale > 0 && dot(sample.direction, normal) > 0)) continue;
            const float probability = leaf_probability(table.nodes.data(), leaf, receiver);
            unreachable += probability > 0 ? 0 : 1;
            useful += probability;
        }
    }
    CHECK(unreachable == 0);
    CHECK(useful / kReceivers > 0.6);
}

TEST_CASE("a scene gets the kernels of interiors only where it gains by them") {
    const auto features_of = [](const char* patch) {
        Json scene = Json::parse(R"({
            "materials": {"pane": {"transmission": 1, "roughness": 0, "thin": true},
                          "glass": {"transmission": 1}, "glow": {"emission": 1}},
            "objects": {"pane": {"shape": "rectangle", "material": "pane", "scale": 0.02},
                        "a": {"shape": "sphere", "material": "glass"},
                        "b": {"shape": "sphere", "material": "glass", "position": [1.9, 0, 0]},
                        "c": {"shape": "cube", "material": "glow", "position": [0, 3, 0]}},
            "environment": {"file": "sky.exr"}})");
        scene.merge_patch(Json::parse(patch));
        return LitScene(scene).view.features & feature::of_interiors;
    };
    CHECK(features_of("{}") == 0);
    CHECK(features_of(R"({"objects": {"pane": {"scale": 1}}})") == feature::panes);
    CHECK(features_of(R"({"objects": {"pane": {"shape": "sphere", "scale": 1}}})") == 0);
    CHECK(features_of(R"({"lights": {"sun": {"type": "sun"}}})") == feature::panes);
    CHECK(
        features_of(
            R"({"materials": {"glow": {"emission": 50}}, "objects": {"c": {"shape": "sphere"}}})") ==
        (feature::panes | feature::light_tree));
    CHECK(features_of(R"({"objects": {"b": {"scale": 0.3, "position": [0.2, 0, 0]}}})") ==
          feature::nested_solids);
}

}  // namespace
}  // namespace raymill::test
