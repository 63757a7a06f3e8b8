// Which way things face in the image.
#include <fmt/core.h>

#include "support/render.h"

namespace raymill::test {
namespace {

// A map that is bright towards +X, +Y and +Z in its red, green and blue.
std::string compass_map() {
    return make_exr(256, 128, [](uint32_t x, uint32_t y) {
        const double azimuth = 360 * (0.5 - (x + 0.5) / 256);
        return (euler_rotation({0, 180 * (y + 0.5) / 128, azimuth}).z + grey(1)) * 0.5;
    });
}

TEST_ON_EACH_BACKEND(
    "a map has +X at its centre, +Y to the left and +Z at the top, and turns about +Z") {
    const Scratch scratch;
    const std::string sky =
        "scene.environment.file=" + scratch.write("sky.exr", compass_map()).string();
    const auto towards = [&](const char* target, int rotation) {
        const FloatImage image =
            render(backend, R"({"camera": {"position": [0, 0, 0], "fov_x": 0.5}})",
                   {sky, fmt::format("scene.camera.look_at={}", target),
                    fmt::format("scene.environment.rotation={}", rotation)});
        return mean_color(image) * 2 - grey(1);
    };
    CHECK(towards("[1, 0, 0]", 0) == near({1, 0, 0}, 0.003));
    CHECK(towards("[-1, 0, 0]", 0) == near({-1, 0, 0}, 0.003));  // across the seam
    CHECK(towards("[0, 3, -4]", 0) == near({0, 0.6, -0.8}, 0.003));
    CHECK(towards("[0, 0, 1]", 0) == near({0, 0, 1}, 0.003));
    CHECK(towards("[0, 1, 0]", 90) == near({1, 0, 0}, 0.003));
}

TEST_ON_EACH_BACKEND("pixel (0, 0) is top left, and alpha is coverage before a hidden sky") {
    // The plate covers the top left 4.5 x 8 pixels.
    const std::string scene = R"({
        "materials": {"m": {"base_color": 0.5, "specular": 0}},
        "objects": {"plate": {"shape": "rectangle", "material": "m", "position": [-1.4375, 1, 0]}},
        "environment": {"color": 1, "visible": false},
        "camera": {"position": [0, 0, 1], "fov_x": 90}})";
    const FloatImage hidden = render(backend, scene);
    CHECK(hidden.at(3, 7)[3] == 1);
    CHECK(hidden.at(3, 7)[0] == 0.5f);
    CHECK(hidden.at(4, 7)[3] == near(0.5, 0.01));
    CHECK(hidden.at(4, 7)[0] == near(0.25, 0.01));
    CHECK(hidden.at(5, 7)[3] == 0);
    CHECK(hidden.at(3, 8)[3] == 0);
    CHECK(hidden.at(3, 8)[0] == 0);

    const FloatImage shown = render(backend, scene, {"scene.environment.visible=true"});
    CHECK(shown.at(3, 8)[3] == 1);
    CHECK(shown.at(3, 8)[0] == 1);
}

TEST_ON_EACH_BACKEND("a marker renders where K and the pose project it") {
    const Scratch scratch;
    const auto file = scratch.write("job.json", R"({
        "scene": {"materials": {"m": {"emission": 1}},
                  "objects": {"marker": {"shape": "sphere", "material": "m", "scale": 0.05, "position": [0.3, -0.2, 0.4]}},
                  "camera": {"position": [2, -3, 1], "roll": 20, "K": [[90, 4, 17], [0, 120, 40], [0, 0, 1]]}},
        "render": {"width": 48, "height": 64, "bounces": 0}})");
    const FloatImage image = render_file(backend, file);
    Double3 moments;
    for (uint32_t y = 0; y < image.height; ++y) {
        for (uint32_t x = 0; x < image.width; ++x)
            moments = moments + Double3{x + 0.5, y + 0.5, 1} * image.at(x, y)[0];
    }
    const Double3 p =
        describe_frame(load_job(file), 0).camera->camera_to_world.inverse().point({0.3, -0.2, 0.4});
    CHECK(moments.x / moments.z == near((90 * p.x + 4 * p.y) / p.z + 17, 0.05));
    CHECK(moments.y / moments.z == near(120 * p.y / p.z + 40, 0.05));
}

TEST_ON_EACH_BACKEND("smooth forces either kind of normal") {
    // Lit from the camera, the corner of a cube's top shows the cosine of its normal.
    const std::string scene = R"({
        "materials": {"m": {"base_color": 1, "specular": 0}},
        "objects": {"cube": {"shape": "cube", "material": "m"}},
        "lights": {"far": {"type": "point", "position": [0, 0, 10001], "intensity": 314159265}},
        "camera": {"position": [0.99, 0.99, 2], "look_at": [0.99, 0.99, 0], "fov_x": 0.1}})";
    const auto shade = [&](const char* change) {
        return mean_color(render(backend, scene, {change, "render.bounces=1"})).x;
    };
    CHECK(shade("scene.objects.cube.smooth=null") == near(1, 0.002));
    CHECK(shade("scene.objects.cube.smooth=false") == near(1, 0.002));
    // The corner's own normal would mirror the view into the cube, so it is tilted to 45 degrees.
    CHECK(shade("scene.objects.cube.smooth=true") == near(std::sqrt(0.5), 0.01));
}

}  // namespace
}  // namespace raymill::test
