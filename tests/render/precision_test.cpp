// No acne and no light leaks, at any scale and distance from the origin.
#include <fmt/core.h>

#include <numbers>

#include "support/render.h"

namespace raymill::test {
namespace {

struct Setting {
    double scale;
    Double3 center;

    std::string at(Double3 offset) const {
        const Double3 p = center + offset * scale;
        return fmt::format("[{}, {}, {}]", p.x, p.y, p.z);
    }

    // A speck at the origin keeps the scene from being moved there as a whole.
    std::string speck(bool present) const {
        return present ? fmt::format(R"(, "speck": {{"shape": "cube", "scale": {}}})", 1e-4 * scale)
                       : "";
    }
};

const std::vector<std::pair<Setting, bool>> kSettings = {
    {{1, {}}, false},
    {{1e-3, {}}, false},
    {{1e3, {}}, false},
    {{1, {4e6, -5e6, 3e5}}, false},
    {{1e-3, {1000, 2000, -3000}}, false},
    {{1, {3000, -2000, 1000}}, true},
};

TEST_ON_EACH_BACKEND("a lit surface never shadows itself") {
    for (const auto& entry : kSettings) {
        const Setting& setting = entry.first;
        const Double3 normal = euler_rotation({20, 30, 40}).z;
        // The light is so far that the surface is evenly lit, and any pixel with acne stands out.
        const FloatImage image =
            render(backend, fmt::format(R"({{
            "materials": {{"m": {{"base_color": 1, "specular": 0}}}},
            "objects": {{"plate": {{"shape": "rectangle", "material": "m", "rotation": [20, 30, 40],
                                    "scale": {}, "position": {}}}{}}},
            "lights": {{"far": {{"type": "point", "position": {}, "intensity": {}, "color": 1e4}}}},
            "camera": {{"position": {}, "look_at": {}, "fov_x": 10}}}})",
                                        setting.scale, setting.at({}), setting.speck(entry.second),
                                        setting.at(normal * 100),
                                        std::numbers::pi * setting.scale * setting.scale,
                                        setting.at({0.5, 0.3, 3}), setting.at({})));
        INFO(setting.scale, " at ", setting.center);
        CHECK(color_range(image).low.x == near(1, 1e-3));
        CHECK(color_range(image).high.x == near(1, 1e-3));
    }
}

TEST_ON_EACH_BACKEND("no light enters a closed box") {
    for (const auto& entry : kSettings) {
        const Setting& setting = entry.first;
        const FloatImage image =
            render(backend,
                   fmt::format(R"({{
            "materials": {{"m": {{"base_color": 1, "specular": 0}}}},
            "objects": {{"box": {{"shape": "cube", "material": "m", "rotation": [20, 30, 40], "scale": {}, "position": {}}}{}}},
            "lights": {{"outside": {{"type": "point", "position": {}, "intensity": {}}}}},
            "environment": {{"color": 1e6}},
            "camera": {{"position": {}, "look_at": {}, "fov_x": 120}}}})",
                               setting.scale, setting.at({}), setting.speck(entry.second),
                               setting.at({2, 0, 0}), 1e6 * setting.scale * setting.scale,
                               setting.at({0.1, 0.2, 0.3}), setting.at({1, 1, 1})),
                   {"render.spp=512"});
        CHECK_MESSAGE(color_range(image).high == grey(0), setting.scale, " at ", setting.center);
    }
}

TEST_ON_EACH_BACKEND("an emitter never shadows its own light") {
    for (const auto& entry : kSettings) {
        const Setting& setting = entry.first;
        const FloatImage image =
            render(backend,
                   fmt::format(R"({{
            "materials": {{"m": {{"base_color": 0.5, "specular": 0, "emission": 1, "double_sided": true}}}},
            "objects": {{"box": {{"shape": "cube", "material": "m", "rotation": [20, 30, 40], "scale": {}, "position": {}}}{}}},
            "camera": {{"position": {}, "look_at": {}}}}})",
                               setting.scale, setting.at({}), setting.speck(entry.second),
                               setting.at({}), setting.at({1, 1, 1})),
                   {"render.bounces=1"});
        CHECK_MESSAGE(mean_color(image).x == near(1.5, 0.005), setting.scale, " at ",
                      setting.center);
    }
}

TEST_ON_EACH_BACKEND("a small subject's shadow is the same on a floor of any size") {
    const std::string scene = R"({
        "materials": {"m": {"specular": 0}},
        "objects": {"floor": {"shape": "rectangle", "material": "m", "scale": 10, "position": [0, 0, -0.1]},
                    "subject": {"shape": "cube", "material": "m", "scale": 0.1}},
        "lights": {"key": {"type": "point", "position": [1, 0.5, 0.5], "intensity": 5}},
        "camera": {"distance": 1, "elevation": 60, "azimuth": 100}})";
    const FloatImage small = render(backend, scene, {"render.bounces=1"});
    const FloatImage huge =
        render(backend, scene, {"render.bounces=1", "scene.objects.floor.scale=1e4"});
    double worst = 0;
    for (std::size_t i = 0; i < small.values.size(); ++i) {
        worst = std::max<double>(worst, std::abs(small.values[i] - huge.values[i]));
    }
    CHECK(worst < 0.01);
    CHECK(color_range(small).low.x == 0);
    CHECK(color_range(small).high.x > 0.3);
}

}  // namespace
}  // namespace raymill::test
