// The features of a job's own materials, against closed forms.
#include <fmt/core.h>

#include <numbers>

#include "kernels/geometry/shading_normal.h"
#include "support/gltf.h"
#include "support/process.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

// A white floor that a sun lights to 1, seen from under a square one unit above it.
constexpr const char* kUnderSquare = R"({
    "materials": {"floor": {"base_color": 1, "specular": 0}, "m": {"base_color": 0, "specular": 0}},
    "objects": {"floor": {"shape": "rectangle", "material": "floor", "scale": 5},
                "square": {"shape": "rectangle", "material": "m", "rotation": [180, 0, 0], "position": [0, 0, 1]}},
    "lights": {"sun": {"type": "sun", "angle": 0, "irradiance": 3.14159265}},
    "camera": {"model": "orthographic", "position": [0, 0, 0.5]}})";

constexpr const char* kBall = R"({
    "materials": {"m": {"base_color": 1, "specular": 0}}, "objects": {"ball": {"shape": "sphere", "material": "m"}},
    "camera": {"model": "orthographic", "position": [0, 0, 5], "ortho_width": 2.1}})";

// A ball of eight sides and four rings, with the normals of a sphere.
std::string coarse_ball() {
    std::string text;
    for (int i = 0; i < 45; ++i) {
        const int ring = i / 9;
        const Double3 p = euler_rotation({0, 45.0 * ring, 45.0 * (i % 9) + 10}).z;
        text += fmt::format("v {0} {1} {2}\nvn {0} {1} {2}\n", p.x, p.y, p.z);
        if (ring < 4 && i % 9 < 8)
            text += fmt::format("f {0}//{0} {1}//{1} {2}//{2} {3}//{3}\n", i + 1, i + 10, i + 11,
                                i + 2);
    }
    return text;
}

// The largest difference between neighbours along the middle row, away from the silhouette.
double largest_step(const FloatImage& image) {
    double step = 0;
    for (uint32_t x = image.width / 5; x < image.width * 4 / 5; ++x) {
        step = std::max<double>(step, std::abs(image.at(x + 1, image.height / 2)[0] -
                                               image.at(x, image.height / 2)[0]));
    }
    return step;
}

TEST_ON_EACH_BACKEND("opacity lets light through to shadows, by texture and layer upon layer") {
    const Scratch scratch;
    const std::string leaf = scratch.write("leaf.png", make_png(2, {{0, 0, 0, 0}, {0, 0, 0, 255}}));
    const FloatImage holed =
        render(backend, kUnderSquare,
               {fmt::format(R"(scene.materials.m.opacity={{"texture": "{}", "filter": "nearest"}})",
                            leaf)});
    CHECK(holed.at(4, 8)[0] == near(1, 1e-3));
    CHECK(holed.at(12, 8)[0] == 0);

    const Words veil = {"scene.materials.m.opacity=0.25"};
    CHECK(mean_color(render(backend, kUnderSquare, veil)).x == near(0.75, 0.003));
    const Words second = {
        R"(scene.objects.other={"shape": "rectangle", "material": "m", "position": [0, 0, 2]})"};
    CHECK(mean_color(render(backend, kUnderSquare, veil + second)).x == near(0.75 * 0.75, 0.005));
}

TEST_ON_EACH_BACKEND("an emitter lights by its texture and its opacity") {
    const double form_factor = 4 / std::numbers::pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));
    const Scratch scratch;
    const std::string glow =
        scratch.write("glow.png", make_png(2, {{255, 0, 255, 255}, {0, 0, 255, 255}}));
    const Words lamp = {
        "scene.lights.sun=null", "scene.camera.ortho_width=0.001",
        fmt::format(
            R"(scene.materials.m.emission={{"texture": "{}", "filter": "nearest", "factor": 2}})",
            glow)};
    CHECK(mean_color(render(backend, kUnderSquare, lamp)) ==
          near({form_factor, 0, 2 * form_factor}, 0.01));
    CHECK(mean_color(render(backend, kUnderSquare, lamp + Words{"scene.materials.m.opacity=0.5"}))
              .z == near(form_factor, 0.01));
}

TEST_ON_EACH_BACKEND(
    "solid glass absorbs by the distance travelled in it, and thin glass does not bend") {
    const std::string scene = R"({
        "materials": {"m": {"base_color": 1, "transmission": 1, "roughness": 0, "specular": 0,
                            "attenuation_color": [1, 0.5, 0.25], "attenuation_distance": 0.5}},
        "objects": {"slab": {"shape": "cube", "material": "m", "scale": [2, 2, 0.5]}},
        "environment": {"color": 1}, "camera": {"model": "orthographic", "position": [0, 0, 5]}})";
    CHECK(mean_color(render(backend, scene)) == near({1, 0.25, 0.0625}, 0.002));

    // A lamp just as wide as the view stays in view through a tilted sheet, and not through a slab.
    const Words tilted = {
        "scene.objects.slab.rotation.1=45",
        "scene.environment.color=0",
        "scene.materials.lamp.emission=1",
        "scene.materials.m.attenuation_color=1",
        "scene.camera.ortho_width=0.1",
        R"(scene.objects.lamp={"shape": "rectangle", "material": "lamp", "scale": 0.06, "position": [0, 0, -3]})"};
    CHECK(mean_color(render(backend, scene, tilted)).x == 0);
    CHECK(mean_color(render(backend, scene, tilted + Words{"scene.materials.m.thin=true"})).x ==
          near(1, 0.002));
}

TEST_ON_EACH_BACKEND(
    "a coat reflects 4% head on, sheen shows at the rim, and specular_color tints") {
    const auto ball = [&](const char* material) {
        return render(backend, kBall,
                      {"scene.environment.color=1", "scene.environment.visible=false",
                       fmt::format("scene.materials.m={}", material), "render.spp=1024"});
    };
    CHECK(ball(R"({"base_color": 0, "specular": 0, "clearcoat": 1})").at(8, 8)[0] ==
          near(0.04, 0.001));
    CHECK(color_at(ball(R"({"base_color": 0, "roughness": 0, "specular_color": [2, 1, 0]})"), 8,
                   8) == near({0.08, 0.04, 0}, 0.001));
    const FloatImage velvet = ball(
        R"({"base_color": 0, "specular": 0, "sheen_color": [1, 0, 0], "sheen_roughness": 0.4})");
    CHECK(velvet.at(1, 8)[0] > 3 * velvet.at(8, 8)[0]);
    // KHR_materials_sheen's formulas, integrated numerically for a view along the normal.
    const FloatImage head_on = render(
        backend, kBall,
        {"scene.environment.color=1", "scene.camera.ortho_width=0.001",
         R"(scene.materials.m={"base_color": 0, "specular": 0, "sheen_color": 1, "sheen_roughness": 0.4})",
         "render.spp=1024"});
    CHECK(mean_color(head_on).x == near(0.00859, 0.0002));
    CHECK(velvet.at(1, 8)[1] == 0);
}

TEST_ON_EACH_BACKEND("shading normals leave no dark fringe in a furnace") {
    const Scratch scratch;
    const std::string bumps =
        scratch.write("bumps.png", make_png(2, {{40, 128, 220, 255}, {215, 150, 215, 255}}));
    const Words coarse = {
        "scene.objects.ball.shape=null",
        "scene.objects.ball.file=" + scratch.write("ball.obj", coarse_ball()).string()};
    const Words bumpy = {
        fmt::format(R"(scene.materials.m.normal={{"texture": "{}", "scale": 20}})", bumps)};
    for (const Words& shape : {coarse, bumpy}) {
        for (const char* material : {R"({"base_color": 1, "specular": 0})",
                                     R"({"base_color": 1, "metallic": 1, "roughness": 0})",
                                     R"({"base_color": 1, "roughness": 0.3, "clearcoat": 1})"}) {
            const FloatImage image =
                render(backend, kBall,
                       Words{"scene.environment.color=1", "render.bounces=64", "render.spp=512",
                             fmt::format("scene.materials.m={}", material)} +
                           shape);
            CHECK_MESSAGE(color_range(image).low.x > 0.96, std::string(material), shape[0]);
            CHECK(mean_color(image).x == near(1, 0.005));
        }
    }
}

TEST_ON_EACH_BACKEND(
    "light fades to the terminator without a step, on a coarse mesh or a normal map") {
    const Scratch scratch;
    const Words side_lit = {
        R"(scene.lights.sun={"type": "sun", "angle": 0, "irradiance": 3.14159265, "elevation": 15})",
        "render.width=128", "render.height=3", "render.bounces=1"};
    // On a true sphere the steepest step between these pixels is 0.02.
    const Words coarse = {
        "scene.objects.ball.shape=null",
        "scene.objects.ball.file=" + scratch.write("ball.obj", coarse_ball()).string()};
    CHECK(largest_step(render(backend, kBall, side_lit + coarse)) < 0.04);
    for (const std::uint8_t red : {std::uint8_t{70}, std::uint8_t{186}}) {
        const std::string tilt = scratch.write("tilt.png", make_png(1, {{red, 128, 240, 255}}));
        const Words mapped = {"scene.materials.m.normal.texture=" + tilt,
                              "scene.objects.ball.rotation=[90, 0, 0]"};
        const FloatImage image = render(backend, kBall, side_lit + mapped);
        CHECK(largest_step(image) < 0.04);
        CHECK(color_range(image).high.x > 0.5);
    }
}

TEST_CASE(
    "a bent normal lies between the shading normal and the triangle's, and mirrors outwards") {
    Random random;
    int wrong = 0;
    for (int i = 0; i < 100'000; ++i) {
        const Vec3 outgoing = sample_uniform_hemisphere(random.pair());
        const Vec3 given = sample_uniform_hemisphere(random.pair());
        const Vec3 bent = keep_reflection_outside(given, {0, 0, 1}, outgoing);
        const bool between = std::abs(cross(bent, given).z) < 1e-5f && bent.z >= given.z - 1e-3f &&
                             bent.x * given.x >= 0;
        wrong += between && reflect(outgoing, bent).z > -1e-5f ? 0 : 1;
    }
    CHECK(wrong == 0);
}

TEST_CASE("the GPU and the CPU agree on textured objects" * doctest::test_suite("gpu data")) {
    for (const char* name :
         {"objects/WaterBottle.glb", "objects/ToyCar.glb", "objects/SheenChair.glb",
          "objects/GlassVaseFlowers.glb", "objects/LightsPunctualLamp.glb",
          "objects/PortalFrame.glb", "scans/littlePlant/littlePlant.obj"}) {
        const auto picture = [&](Backend backend, const char* seed) {
            return render_file(backend, data_folder() / "data" / name,
                               {"render.width=96", "render.height=96", seed});
        };
        const auto distance = [](const FloatImage& a, const FloatImage& b) {
            double total = 0;
            for (std::size_t i = 0; i < a.values.size(); ++i)
                total += std::abs(a.values[i] - b.values[i]);
            return total;
        };
        // With another seed, the GPU is no farther from the CPU than it is from itself.
        const FloatImage cpu = picture(Backend::cpu, "seed=0");
        const FloatImage same = picture(Backend::gpu, "seed=0");
        const FloatImage other = picture(Backend::gpu, "seed=1");
        INFO(std::string(name));
        CHECK(distance(cpu, other) < 1.05 * distance(same, other));
        CHECK(mean_color(same) == near(mean_color(cpu), 0.005 * length(mean_color(cpu))));
    }
}

}  // namespace
}  // namespace raymill::test
