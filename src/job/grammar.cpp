#include "job/grammar.h"

#include "base/material_spec.h"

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
Rule one_or_two(const Rule& each) { return either({each, list(each, 2, 2)}); }
Rule point() { return three(coordinate()); }
Rule matrix(std::size_t size) { return list(list(coordinate(), size, size), size, size); }
Json origin() { return {0, 0, 0}; }
Json white() { return {1, 1, 1}; }
Field version() { return optional("version", integer(kJobVersion, kJobVersion), kJobVersion); }

// A value, or a texture that multiplies one.
Rule input_rule(const PropertyInfo& info) {
    using Kind = PropertyInfo::Kind;
    const Rule each = number(info.kind == Kind::normal_map ? -info.most : 0, info.most);
    Fields texture = {
        optional("texture", file()),
        optional("factor", info.kind == Kind::color ? one_or_three(each) : each),
        optional("color_space", choice({"srgb", "linear"})),
        optional("wrap", choice({"repeat", "clamp", "mirror"}), "repeat"),
        optional("filter", choice({"linear", "nearest"}), "linear"),
        optional("uv_set", integer(0, 1), 0),
        optional("scale", one_or_two(number(-1e6, 1e6)), {1, 1}),
        optional("rotation", angle(), 0),
        optional("offset", list(number(-1e6, 1e6), 2, 2), {0, 0}),
    };
    if (info.kind == Kind::normal_map) return record(texture);
    if (info.kind == Kind::color) return either({each, three(each), record(texture)});
    texture.push_back(optional("channel", choice({"r", "g", "b", "a"})));
    return either({each, record(texture)});
}

// Overrides have no defaults: a key that is left out keeps the file's value.
Rule material_rule(bool is_override) {
    const MaterialSpec plain;
    Fields fields;
    for (const PropertyInfo& info : kProperties) {
        Json fallback = info.fallback;
        if (info.kind == PropertyInfo::Kind::color) fallback = Json(3, fallback);
        if (info.kind == PropertyInfo::Kind::normal_map) fallback = nullptr;
        fields.push_back(optional(info.name, input_rule(info), fallback));
    }
    fields = fields + Fields{
                          optional("ior", number(1, 5), plain.ior),
                          optional("alpha_cutoff", fraction()),
                          optional("attenuation_color", one_or_three(fraction()), white()),
                          optional("attenuation_distance", distance(), plain.attenuation_distance),
                          optional("thin", boolean(), false),
                          optional("double_sided", boolean(), false),
                          optional("unlit", boolean(), false),
                          optional("vertex_colors", boolean(), false),
                      };
    for (Field& field : fields) {
        if (is_override) field.fallback = nullptr;
    }
    return record(fields);
}

Rule object_rule() {
    return record({
        optional("shape", choice({"rectangle", "cube", "sphere"})),
        optional("file", file()),
        optional("material", text()),
        optional("material_overrides", material_rule(true)),
        optional("lights", boolean(), true),
        optional("emission", boolean(), true),
        optional("shadow_catcher", boolean(), false),
        optional("cull_back_faces", boolean(), false),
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
    const Fields aimed = {required("position", point()), optional("look_at", point(), origin())};
    const Fields point_light = {required("position", point()), optional("intensity", amount(), 1)};
    const Fields spot = {
        optional("intensity", amount(), 1),
        optional("angle", number(0.1, 180), 45),
        optional("blend", fraction(), 0.15),
    };
    const Fields sun = {
        optional("irradiance", amount(), 1), optional("angle", number(0, 180), 0.53),
        optional("direction", point()),      optional("elevation", elevation()),
        optional("azimuth", angle()),        optional("position", point()),
        optional("look_at", point()),
    };
    const Fields area = {
        optional("radiance", amount(), 1),
        optional("size", one_or_two(distance()), {1, 1}),
        optional("roll", angle(), 0),
    };
    return tagged("type", {{"point", common + point_light},
                           {"spot", common + aimed + spot},
                           {"sun", common + sun},
                           {"area", common + aimed + area}});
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

// A camera inherits these from its view set and the scene's camera, so none has a default.
Fields lens_fields() {
    return {
        optional("model", choice({"pinhole", "orthographic", "equirectangular"})),
        optional("fov_x", field_of_view()),
        optional("K", matrix(3)),
        optional("ortho_width", distance()),
        optional("distortion", list(number(-1e6, 1e6), 4, 8)),
        optional("aperture_radius", amount()),
        optional("focus_distance", distance()),
    };
}

// No key has a default here, because which ones are present selects the form of the pose.
Rule camera_rule() {
    return record(lens_fields() + Fields{
                                      optional("position", point()),
                                      optional("look_at", point()),
                                      optional("up", point()),
                                      optional("roll", angle()),
                                      optional("distance", distance()),
                                      optional("elevation", elevation()),
                                      optional("azimuth", angle()),
                                      optional("world_to_camera", matrix(4)),
                                      optional("camera_to_world_opengl", matrix(4)),
                                  });
}

Rule view_set_rule() {
    const Fields common = lens_fields() + Fields{
                                              optional("name", text()),
                                              optional("split", text(), "train"),
                                              optional("look_at", point(), origin()),
                                              optional("roll", angle(), 0),
                                          };
    const Fields orbit = {
        required("count", integer(1, kMostViews)),
        required("distance", either({distance(), choice({"fit"})})),
        optional("elevation", elevation(), 30),
    };
    const Fields listed = {required("cameras", list(camera_rule(), 1, kMostViews))};
    return tagged("sampler", {{"orbit", common + orbit}, {"list", common + listed}});
}

Rule parameter_rule() { return record({required("each", record({required("files", file())}))}); }

Rule render_rule() {
    return record({
        optional("width", integer(1, 16384), 512),
        optional("height", integer(1, 16384), 512),
        optional("spp", integer(1, 1 << 30), 128),
        optional("bounces", integer(0, 1024), 7),
        optional("filter", choice({"box", "gaussian", "blackman_harris"}), "box"),
        optional("exposure", number(-40, 40), 0),
        optional("tone_curve", choice({"srgb", "reinhard", "aces", "pbr_neutral"}), "srgb"),
        optional("clamp", number(1 / kLargest, kLargest)),
    });
}

Rule outputs_rule() {
    return record({optional("color", list(choice({"exr", "png"}), 1, 2), Json::array({"exr"}))});
}

}  // namespace

const Rule& scene_rule() {
    static const Rule rule = record({
        version(),
        optional("materials", map(material_rule(false)), Json::object()),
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
        optional("parameters", map(parameter_rule()), Json::object()),
        optional("views", either({view_set_rule(), list(view_set_rule(), 1, 1000)})),
        optional("categories", list(text(), 0, 65535)),
        optional("render", render_rule(), Json::object()),
        optional("outputs", outputs_rule(), Json::object()),
    });
    return rule;
}

}  // namespace raymill
