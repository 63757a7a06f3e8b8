// Panes, portals, many lights and nested solids, against closed forms.
#include <fmt/core.h>

#include <numbers>

#include "support/render.h"

namespace raymill::test {
namespace {

// A narrow view of a floor that reflects half. The pane reflects nothing, and lies above the
// camera.
constexpr const char* kFloorUnderPane = R"({
    "materials": {"floor": {"base_color": 0.5, "specular": 0},
                  "pane": {"base_color": [0.9, 0.5, 0.2], "transmission": 1, "roughness": 0, "thin": true, "specular": 0},
                  "lamp": {"base_color": 0, "specular": 0, "emission": 3}},
    "objects": {"floor": {"shape": "rectangle", "material": "floor", "scale": 0.01},
                "pane": {"shape": "rectangle", "material": "pane", "scale": 500, "position": [0, 0, 0.6]}},
    "camera": {"distance": 0.5, "elevation": 40, "fov_x": 0.1}})";

void check_color(Double3 found, Double3 expected, double tolerance) {
    for (std::size_t i = 0; i < 3; ++i)
        CHECK(found[i] == near(expected[i], tolerance * expected[i]));
}

TEST_ON_EACH_BACKEND(
    "every kind of light shines through a pane, with its tint, at any number of bounces") {
    using std::numbers::pi;
    const double form_factor = 4 / pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));
    const std::vector<std::pair<const char*, double>> irradiances = {
        {R"(scene.lights.a={"type": "point", "position": [3, 0, 4], "intensity": 50})", 1.6},
        {R"(scene.lights.a={"type": "spot", "position": [3, 0, 4], "intensity": 50})", 1.6},
        {R"(scene.lights.a={"type": "sun", "elevation": 30, "irradiance": 2})", 1},
        {R"(scene.lights.a={"type": "area", "position": [0, 0, 1], "size": 2, "radiance": 3})",
         3 * pi * form_factor},
        {R"(scene.objects.lamp={"shape": "rectangle", "material": "lamp", "rotation": [180, 0, 0], "position": [0, 0, 1]})",
         3 * pi * form_factor}};
    for (const auto& each : irradiances) {
        const char* light = each.first;
        for (const char* bounces : {"render.bounces=1", "render.bounces=4"}) {
            INFO(light, ", ", bounces);
            check_color(
                mean_color(render(backend, kFloorUnderPane, {light, bounces, "render.spp=256"})),
                Double3{0.9, 0.5, 0.2} * (0.5 * each.second / pi), 0.005);
        }
    }
}

TEST_ON_EACH_BACKEND("a map shines through two panes, and a rough pane casts a shadow") {
    const Scratch scratch;
    const auto sky = scratch.write("sky.exr", make_exr(16, 8, [](uint32_t x, uint32_t y) {
                                       return grey(x == 3 && y == 1 ? 90 : 1);
                                   }));
    const Words lit = {"scene.environment.file=" + sky.string(), "render.spp=256"};
    const double bare = mean_color(render(backend, kFloorUnderPane,
                                          lit + Words{"scene.objects.pane.enabled=false"}))
                            .x;
    const Words second = {
        R"(scene.objects.upper={"shape": "rectangle", "material": "pane", "scale": 500, "position": [0, 0, 0.8]})"};
    check_color(mean_color(render(backend, kFloorUnderPane, lit + second)),
                Double3{0.81, 0.25, 0.04} * bare, 0.01);
    CHECK(mean_color(render(backend, kFloorUnderPane,
                            {R"(scene.lights.a={"type": "point", "position": [3, 0, 4]})",
                             "scene.materials.pane.roughness=0.3", "render.bounces=1"}))
              .x == 0);
}

TEST_ON_EACH_BACKEND(
    "a slab with transparent shadows passes what its two faces and its inside do") {
    const Words slab = {
        R"(scene.objects.pane={"shape": "cube", "material": "pane", "scale": [50, 50, 0.1], "position": [0, 0, 0.7]})",
        R"(scene.materials.pane={"base_color": 1, "transmission": 1, "roughness": 0, "attenuation_color": [1, 0.5, 0.25], "attenuation_distance": 0.2})",
        R"(scene.lights.a={"type": "sun", "elevation": 45, "angle": 0})", "render.spp=16"};
    CHECK(mean_color(render(backend, kFloorUnderPane, slab)).x == 0);
    // Fresnel's equations give 5.02% at 45 degrees, and the light goes on at 28.1 degrees.
    const double passed = std::pow(1 - 0.05024, 2) * 0.5 * std::sqrt(0.5) / std::numbers::pi;
    const double thicknesses = 1 / std::sqrt(1 - 0.5 / 2.25);
    check_color(mean_color(render(backend, kFloorUnderPane,
                                  slab + Words{"scene.materials.pane.transparent_shadows=true"})),
                Double3{1, std::pow(0.5, thicknesses), std::pow(0.25, thicknesses)} * passed,
                0.002);
}

TEST_ON_EACH_BACKEND("a white room with a pane and portals is invisible under an even sky") {
    const char* room = R"({
        "materials": {"white": {"base_color": 1}, "pane": {"base_color": 1, "transmission": 1, "roughness": 0, "thin": true}},
        "objects": {"floor": {"shape": "rectangle", "material": "white", "position": [0, 0, -1]},
                    "wall": {"shape": "rectangle", "material": "white", "position": [-1, 0, 0], "rotation": [0, 90, 0]},
                    "pane": {"shape": "rectangle", "material": "pane", "position": [0, 0, 1]}},
        "lights": {"inner": {"type": "portal", "position": [0, 0, 0.9], "size": 2},
                   "outer": {"type": "portal", "position": [0.5, 0, 1.2], "look_at": [0.5, 0, 0], "size": 2},
                   "side": {"type": "portal", "position": [1, 0, 0], "size": [2, 1]}},
        "environment": {"color": 1},
        "camera": {"position": [0.5, 0.2, 0.3], "look_at": [-1, 0, -1]}})";
    check_color(mean_color(render(backend, room, {"render.spp=256", "render.bounces=40"})), grey(1),
                0.005);
}

TEST_ON_EACH_BACKEND("a ceiling of 100 area lights is as bright as one light of that size") {
    Words tiles = {"scene.objects.pane.enabled=false", "render.spp=256"};
    for (int i = 0; i < 100; ++i) {
        const double x = 0.2 * (i % 10) - 0.9, y = 0.2 * ((i - i % 10) / 10.0) - 0.9;
        tiles.push_back(fmt::format(
            R"(scene.lights.tile{0}={{"type": "area", "size": 0.2, "position": [{1}, {2}, 1], "look_at": [{1}, {2}, 0]}})",
            i, x, y));
    }
    const double form_factor = 4 / std::numbers::pi * std::sqrt(0.5) * std::atan(std::sqrt(0.5));
    check_color(mean_color(render(backend, kFloorUnderPane, tiles)), grey(0.5 * form_factor),
                0.005);
}

// The camera looks straight down through two slabs, at a sky of radiance 1 below and none above.
constexpr const char* kSlabInSlab = R"({
    "materials": {"outer": {"base_color": 1, "transmission": 1, "roughness": 0, "ior": 1.5},
                  "inner": {"base_color": 1, "transmission": 1, "roughness": 0},
                  "lamp": {"base_color": 0, "specular": 0, "emission": 1}},
    "objects": {"outer": {"shape": "cube", "material": "outer", "scale": [9, 9, 1]},
                "inner": {"shape": "cube", "material": "inner", "scale": [8, 8, 0.5]},
                "lamp": {"shape": "rectangle", "material": "lamp", "scale": 5, "position": [0, 0, -3]}},
    "camera": {"position": [0, 0, 5], "fov_x": 1}})";

// Stokes's formula for a pile of plates: R / T adds up over the interfaces.
double through_interfaces(std::initializer_list<double> indices) {
    double odds = 0;
    for (const double* index = indices.begin(); index + 1 != indices.end(); ++index)
        odds += std::pow(index[0] - index[1], 2) / (4 * index[0] * index[1]);
    return 1 / (1 + odds);
}

TEST_ON_EACH_BACKEND("a solid within a solid reflects by the ratio of their indices") {
    for (const double ior : {1.0, 1.33, 1.5, 2.4}) {
        INFO("the inner index is ", ior);
        const Words inner = {fmt::format("scene.materials.inner.ior={}", ior), "render.spp=512",
                             "render.bounces=30"};
        check_color(mean_color(render(backend, kSlabInSlab, inner)),
                    grey(through_interfaces({1, 1.5, ior, 1.5, 1})), 0.004);
    }
}

TEST_ON_EACH_BACKEND("a liquid that overlaps the wall of its glass has one interface with it") {
    const Words overlapping = {"scene.materials.inner.ior=2.4",
                               "scene.objects.inner.position=[0, 0, 1.49]", "render.spp=512",
                               "render.bounces=30"};
    check_color(mean_color(render(backend, kSlabInSlab, overlapping)),
                grey(through_interfaces({1, 2.4, 1.5, 1})), 0.004);
}

TEST_ON_EACH_BACKEND("the outer solid absorbs again beyond the inner one") {
    const Words tinted = {"scene.materials.outer.attenuation_color=[1, 0.5, 0.25]",
                          "scene.materials.outer.specular=0", "scene.materials.inner.specular=0",
                          "scene.materials.inner.ior=1.2"};
    check_color(mean_color(render(backend, kSlabInSlab, tinted + Words{"render.bounces=4"})),
                {1, 0.5, 0.25}, 0.002);
}

TEST_ON_EACH_BACKEND("white nested solids are invisible under an even sky") {
    const char* balls = R"({
        "materials": {"a": {"base_color": 1, "transmission": 1, "roughness": 0, "ior": 1.3},
                      "b": {"base_color": 1, "transmission": 1, "roughness": 0.3, "ior": 1.8},
                      "c": {"base_color": 1, "transmission": 1, "roughness": 0, "ior": 1}},
        "objects": {"a": {"shape": "sphere", "material": "a"}, "b": {"shape": "sphere", "material": "b", "scale": 0.7},
                    "c": {"shape": "sphere", "material": "c", "scale": 0.3}},
        "environment": {"color": 1}, "camera": {"distance": 4, "fov_x": 20}})";
    check_color(mean_color(render(backend, balls, {"render.spp=128", "render.bounces=200"})),
                grey(1), 0.01);
}

}  // namespace
}  // namespace raymill::test
