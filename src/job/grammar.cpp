#include "job/grammar.h"

namespace raymill {
namespace {

using namespace rule;
using Fields = std::vector<Field>;

// Lengths and light stay far enough from a float's limits that their products fit one.
constexpr double kLargest = 1e12;
constexpr std::size_t kMostViews = 10'000'000;

Fields operator+(Fields a, const Fields& b) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
}

Rule coordinate() { return number(-kLargest, kLargest); }
Rule amount() { return number(0, kLargest); }
Rule fraction() { return number(0, 1); }
Rule angle() { return number(-1e6, 1e6); }
Rule elevation() { return number(-90, 90); }
Rule distance() { return number(1 / kLargest, kLargest); }
Rule field_of_view() { return number(0.001, 179.9); }
Rule three(const Rule& each) { return list(each, 3, 3); }
Rule one_or_three(const Rule& each) { return either({each, three(each)}); }
Rule point() { return three(coordinate()); }
Rule matrix(std::size_t size) { return list(list(coordinate(), size, size), size, size); }
Json origin() { return {0, 0, 0}; }
Json white() { return {1, 1, 1}; }
Field version() { return optional("version", integer(kJobVersion, kJobVersion), kJobVersion); }

Rule object_rule() {
    return record({
        optional("shape", choice({"rectangle", "cube", "sphere"})),
        optional("file", file()),
        optional("material", text()),
        optional("category", text()),
        optional("smooth", boolean()),
        optional("up", choice({"y", "z"})),
        optional("normalize", boolean(), false),
        optional("scale", one_or_three(coordinate()), white()),
        optional("rotation", three(angle()), origin()),
        optional("position", point(), origin()),
    });
}

Rule light_rule() {
    const Fields common = {optional("color", one_or_three(amount()), white())};
    return tagged("type", {{"point", common + Fields{required("position", point()),
                                                     optional("intensity", amount(), 1)}}});
}

Rule environment_rule() {
    return record({
        optional("file", file()),
        optional("color", one_or_three(amount())),
        optional("strength", amount(), 1),
        optional("rotation", angle(), 0),
        optional("visible", boolean(), true),
    });
}

// No key has a default here, because which ones are present selects the form of the pose.
Rule camera_rule() {
    return record({
        optional("position", point()),
        optional("look_at", point()),
        optional("up", point()),
        optional("roll", angle()),
        optional("distance", distance()),
        optional("elevation", elevation()),
        optional("azimuth", angle()),
        optional("world_to_camera", matrix(4)),
        optional("camera_to_world_opengl", matrix(4)),
        optional("fov_x", field_of_view()),
        optional("K", matrix(3)),
    });
}

Rule view_set_rule() {
    const Fields common = {
        optional("name", text()),           optional("split", text(), "train"),
        optional("fov_x", field_of_view()), optional("look_at", point(), origin()),
        optional("roll", angle(), 0),
    };
    const Fields orbit = {
        required("count", integer(1, kMostViews)),
        required("distance", distance()),
        optional("elevation", elevation(), 30),
    };
    const Fields listed = {required("cameras", list(camera_rule(), 1, kMostViews))};
    return tagged("sampler", {{"orbit", common + orbit}, {"list", common + listed}});
}

Rule render_rule() {
    return record({
        optional("width", integer(1, 16384), 512),
        optional("height", integer(1, 16384), 512),
        optional("spp", integer(1, 1 << 30), 128),
        optional("bounces", integer(0, 1024), 7),
        optional("filter", choice({"box"}), "box"),
        optional("clamp", number(1 / kLargest, kLargest)),
    });
}

Rule outputs_rule() {
    return record({optional("color", list(choice({"exr", "png"}), 1, 2), Json::array({"exr"}))});
}

}  // namespace

const Rule& material_rule() {
    static const Rule rule = record({
        optional("base_color", one_or_three(fraction()), {0.8, 0.8, 0.8}),
        optional("metallic", fraction(), 0),
        optional("roughness", fraction(), 0.5),
        optional("specular", fraction(), 1),
        optional("ior", number(1, 5), 1.5),
        optional("transmission", fraction(), 0),
        optional("thin", boolean(), false),
        optional("emission", one_or_three(amount()), origin()),
        optional("double_sided", boolean(), false),
    });
    return rule;
}

const Rule& scene_rule() {
    static const Rule rule = record({
        version(),
        optional("materials", map(material_rule()), Json::object()),
        optional("objects", map(object_rule()), Json::object()),
        optional("lights", map(light_rule()), Json::object()),
        optional("environment", environment_rule(), Json::object()),
        optional("camera", camera_rule(), Json::object()),
    });
    return rule;
}

const Rule& job_rule() {
    static const Rule rule = record({
        version(),
        required("scene", scene_rule()),
        optional("seed", integer(0, 0x1p63), 0),
        optional("draws", integer(1, 4e9), 1),
        optional("views", either({view_set_rule(), list(view_set_rule(), 1, 1000)})),
        optional("categories", list(text(), 0, 65535)),
        optional("render", render_rule(), Json::object()),
        optional("outputs", outputs_rule(), Json::object()),
    });
    return rule;
}

}  // namespace raymill
