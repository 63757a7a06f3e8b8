// Spots, suns, area lights and the shadow catcher, against closed forms.
#include <fmt/core.h>

#include <numbers>

#include "support/process.h"
#include "support/render.h"

namespace raymill::test {
namespace {

using std::numbers::pi;

// A narrow view of the origin, on a white floor.
constexpr const char* kWhiteFloor = R"({
    "materials": {"floor": {"base_color": 1, "specular": 0}},
    "objects": {"floor": {"shape": "rectangle", "material": "floor", "scale": 20}},
    "camera": {"distance": 3, "elevation": 90, "fov_x": 0.01}})";

// The share of a point's light that comes from a square of side 2, one unit above it.
const double kSquareShare = 4 / pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));

double floor_radiance(Backend backend, const std::string& light, const Words& changes = {}) {
    return mean_color(render(backend, kWhiteFloor, Words{"scene.lights.l=" + light} + changes)).x;
}

TEST_ON_EACH_BACKEND("a spot is a point light within its cone, and fades across its blend") {
    const auto off_axis = [&](double degrees) {
        return floor_radiance(
            backend, fmt::format(R"({{"type": "spot", "position": [0, 0, 2], "look_at": [{}, 0, 0],
                                                       "angle": 60, "blend": 0.5, "intensity": {}}})",
                                 2 * std::tan(degrees * pi / 180), 4 * pi));
    };
    const auto cosine = [](double degrees) { return std::cos(degrees * pi / 180); };
    CHECK(off_axis(14) == near(1, 0.001));
    CHECK(off_axis(22) ==
          near(std::pow((cosine(22) - cosine(30)) / (cosine(15) - cosine(30)), 2), 0.002));
    CHECK(off_axis(31) == 0);
}

TEST_ON_EACH_BACKEND("a sun gives its irradiance at any angular size, however it is aimed") {
    for (const double angle : {0.0, 0.53, 50.0}) {
        for (const char* aim :
             {R"("elevation": 30, "azimuth": 70)", R"("direction": [1.7320508, 0, -1])",
              R"("position": [0, 3.4641016, 3], "look_at": [0, 0, 1])"}) {
            CHECK(
                floor_radiance(
                    backend, fmt::format(R"({{"type": "sun", "irradiance": {}, "angle": {}, {}}})",
                                         pi, angle, aim)) == near(0.5, 0.002));
        }
    }
    // A wall that hides half of the disc.
    CHECK(floor_radiance(
              backend, R"({"type": "sun", "irradiance": 3.14159265, "angle": 20})",
              {R"(scene.objects.roof={"shape": "rectangle", "scale": 5, "position": [5, 0, 4]})",
               "render.bounces=1"}) == near(0.5, 0.005));
}

TEST_ON_EACH_BACKEND("an area light gives its form factor, and only reflections show it") {
    const char* panel = R"({"type": "area", "size": 2, "position": [0, 0, 1], "radiance": 3})";
    CHECK(floor_radiance(backend, panel) == near(3 * kSquareShare, 0.005));
    CHECK(floor_radiance(backend, panel, {"scene.lights.l.look_at.2=2"}) == 0);

    const Words mirror = {"scene.materials.floor.metallic=1", "scene.materials.floor.roughness=0"};
    const Words upwards = {"scene.camera={\"position\": [0, 0, 0.5], \"look_at\": [0, 0, 1]}",
                           "render.bounces=0"};
    const char* sun = R"({"type": "sun", "angle": 60, "irradiance": 3.14159265})";
    CHECK(floor_radiance(backend, panel, mirror) == near(3, 0.002));
    CHECK(floor_radiance(backend, sun, mirror) == near(4, 0.004));
    CHECK(floor_radiance(backend, panel, upwards) == 0);
    CHECK(floor_radiance(backend, sun, upwards) == 0);
}

TEST_ON_EACH_BACKEND("a shadow catcher is clear, but for the share of light that objects take") {
    const std::string scene = R"({
        "materials": {"black": {"base_color": 0, "specular": 0}},
        "objects": {"ground": {"shape": "rectangle", "scale": 50, "shadow_catcher": true},
                    "roof": {"shape": "rectangle", "material": "black", "position": [0, 0, 1]}},
        "environment": {"color": [1, 2, 3], "visible": false},
        "camera": {"distance": 0.5, "elevation": 90, "fov_x": 0.1}})";
    const auto pixel = [&](const Words& changes) {
        const FloatImage image =
            render(backend, scene,
                   Words{"render.spp=4096", "render.width=1", "render.height=1"} + changes);
        return std::pair(color_at(image, 0, 0), image.at(0, 0)[3]);
    };
    const Words sun = {R"(scene.lights.sun={"type": "sun", "angle": 5, "irradiance": 6.2831853})"};
    CHECK(pixel({}).first == grey(0));
    CHECK(pixel({}).second == near(kSquareShare, 0.005));
    CHECK(pixel(sun).second == near((kSquareShare + 1) / 2, 0.005));
    CHECK(pixel(sun + Words{"scene.objects.roof=null"}).second == 0);
    CHECK(pixel({"scene.environment.color=0"}).second == 0);

    const auto over_sky = pixel({"scene.environment.visible=true"});
    CHECK(over_sky.first == near(Double3{1, 2, 3} * (1 - kSquareShare), 0.02));
    CHECK(over_sky.second == 1);
    // From below, it does not hide what stands on it.
    CHECK(pixel({"scene.camera.elevation=-90"}).second == 1);
}

}  // namespace
}  // namespace raymill::test
