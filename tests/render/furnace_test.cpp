// Scenes whose images are known in closed form.
#include <fmt/core.h>

#include <numbers>

#include "support/render.h"

namespace raymill::test {
namespace {

using std::numbers::pi;

// A camera inside a cube that emits 1 and reflects `base_color`.
constexpr const char* kGlowingRoom = R"({
    "materials": {"wall": {"base_color": [0.2, 0.5, 0.8], "specular": 0, "emission": 1, "double_sided": true}},
    "objects": {"room": {"shape": "cube", "material": "wall", "rotation": [10, 20, 30]}},
    "camera": {"position": [0.1, 0.2, 0.3], "look_at": [1, 0, 0], "fov_x": 100}})";

// An object that fills the view, under a sky of radiance 1.
constexpr const char* kFurnace = R"({
    "materials": {"m": {"base_color": 1}},
    "objects": {"subject": {"shape": "sphere", "material": "m"}},
    "environment": {"color": 1},
    "camera": {"distance": 4, "elevation": 25, "azimuth": 35, "fov_x": 20}})";

// A narrow view of the origin, on a floor that reflects half.
constexpr const char* kFloor = R"({
    "materials": {"floor": {"base_color": 0.5, "specular": 0}, "lamp": {"base_color": 0, "specular": 0, "emission": 3}},
    "objects": {"floor": {"shape": "rectangle", "material": "floor", "scale": 10}},
    "camera": {"distance": 0.5, "elevation": 40, "fov_x": 0.1}})";

constexpr const char* kLamp =
    R"(scene.objects.lamp={"shape": "rectangle", "material": "lamp", "rotation": [180, 0, 0], "position": [0, 0, 1]})";
constexpr const char* kPoint =
    R"(scene.lights.key={"type": "point", "position": [3, 0, 4], "color": [1, 0.5, 0], "intensity": 50})";

// From a point to a square of side 2, one unit above it.
const double kFormFactor = 4 / pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));

TEST_ON_EACH_BACKEND("a glowing room is a geometric series in its bounces") {
    for (const int bounces : {0, 1, 2, 7, 100}) {
        const auto series = [&](double albedo) {
            return (1 - std::pow(albedo, bounces + 1)) / (1 - albedo);
        };
        const FloatImage image = render(
            backend, kGlowingRoom, {fmt::format("render.bounces={}", bounces), "render.spp=512"});
        CHECK_MESSAGE(
            mean_color(image) == near({series(0.2), series(0.5), series(0.8)}, 0.005 * series(0.8)),
            bounces);
    }
}

TEST_ON_EACH_BACKEND("a convex Lambertian object under a uniform sky shows its albedo") {
    const FloatImage image =
        render(backend, kFurnace,
               {R"(scene.materials.m={"base_color": [0.25, 0.5, 0.75], "specular": 0})",
                "scene.objects.subject.shape=cube"});
    CHECK(color_range(image).low == Double3{0.25, 0.5, 0.75});
    CHECK(color_range(image).high == Double3{0.25, 0.5, 0.75});
}

TEST_ON_EACH_BACKEND("white objects vanish in a furnace") {
    for (const char* material : {R"("specular": 0)", R"("metallic": 1)", R"("transmission": 1)",
                                 R"("transmission": 1, "thin": true)", R"("specular": 1)"}) {
        for (const double roughness : {0.0, 0.3, 1.0}) {
            for (const char* shape : {"sphere", "cube"}) {
                const FloatImage image = render(
                    backend, kFurnace,
                    {fmt::format(R"(scene.materials.m={{"base_color": 1, "roughness": {}, {}}})",
                                 roughness, material),
                     fmt::format("scene.objects.subject.shape={}", shape), "render.bounces=200",
                     "render.spp=512"});
                CHECK_MESSAGE(mean_color(image).x == near(1, 0.01), std::string(material), " ",
                              roughness, " ", std::string(shape));
            }
        }
    }
}

TEST_ON_EACH_BACKEND("a uniform map, sampled with MIS, lights as a uniform colour does") {
    const Scratch scratch;
    const auto map =
        scratch.write("white.exr", make_exr(8, 4, [](uint32_t, uint32_t) { return grey(1); }));
    const std::string sky = "scene.environment.file=" + map.string();
    CHECK(mean_color(render(backend, kFloor, {sky, "scene.environment.strength=2"})).x ==
          near(1, 0.005));

    // With all three kinds of light, the lamp hides its share of the sky.
    const double expected =
        0.5 * (1 - kFormFactor) + 0.5 * 3 * kFormFactor + 0.5 / pi * 50 * 0.8 / 25;
    const FloatImage image = render(backend, kFloor,
                                    {sky, kLamp, kPoint, "scene.lights.key.position=[4, 0, 3]",
                                     "scene.lights.key.intensity=66.6667", "render.spp=1024"});
    CHECK(mean_color(image).x == near(expected, 0.005));
}

TEST_ON_EACH_BACKEND("a point light follows the cosine and the inverse square") {
    const double expected = 0.5 / pi * 50 * 0.8 / 25;
    CHECK(mean_color(render(backend, kFloor, {kPoint})) == near({expected, expected / 2, 0}, 3e-4));
    CHECK(mean_color(render(backend, kFloor, {kPoint, "render.bounces=0"})) == grey(0));
    CHECK(mean_color(render(backend, kFloor, {kPoint, "scene.camera.elevation=-40"})) == grey(0));
    // The back of a surface shades like its front.
    CHECK(mean_color(render(backend, kFloor, {kPoint, "scene.objects.floor.rotation.0=180"})).x ==
          near(expected, 3e-4));
}

TEST_ON_EACH_BACKEND("a square lamp gives its form factor, from its front only") {
    const double expected = 0.5 * 3 * kFormFactor;
    const auto lit = [&](std::vector<std::string> changes) {
        changes.insert(changes.begin(), kLamp);
        return mean_color(render(backend, kFloor, changes)).x;
    };
    CHECK(lit({}) == near(expected, 0.003));
    CHECK(lit({"scene.objects.lamp.rotation.0=0"}) == 0);
    CHECK(lit({"scene.objects.lamp.rotation.0=0", "scene.materials.lamp.double_sided=true"}) ==
          near(expected, 0.003));
    CHECK(lit({"scene.objects.lamp.scale.0=-1"}) ==
          near(expected, 0.003));  // a mirror image keeps its front
}

TEST_ON_EACH_BACKEND("a slab of glass passes (1 - R) / (1 + R), and a mirror its colour") {
    const std::string scene = R"({
        "materials": {"m": {"base_color": 1, "transmission": 1, "roughness": 0},
                      "lamp": {"base_color": 0, "specular": 0, "emission": 1}},
        "objects": {"slab": {"shape": "cube", "material": "m", "scale": [1, 1, 0.1]},
                    "lamp": {"shape": "rectangle", "material": "lamp", "position": [0, 0, -1]}},
        "camera": {"position": [0, 0, 1], "fov_x": 1}})";
    CHECK(mean_color(render(backend, scene, {"render.spp=1024"})).x == near(0.96 / 1.04, 0.002));
    const FloatImage mirror = render(
        backend, scene,
        {R"(scene.materials.m={"base_color": [1, 0.5, 0.25], "metallic": 1, "roughness": 0})",
         "scene.objects.lamp.position.2=2", "scene.objects.lamp.rotation.0=180"});
    CHECK(mean_color(mirror) == near({1, 0.5, 0.25}, 1e-3));
}

TEST_ON_EACH_BACKEND("clamp limits what one sample may add") {
    CHECK(mean_color(render(backend, kFurnace,
                            {"scene.objects={}", "scene.environment.color=[8, 4, 2]",
                             "render.clamp=2"})) == Double3{2, 1, 0.5});
}

}  // namespace
}  // namespace raymill::test
