#include "job/format/grammar.h"
#include "job/schema/keyframes.h"
#include "model/material.h"
#include "model/mesh_formats.h"
#include "model/placement.h"

namespace raymill {
namespace {

using namespace rule;
using Fields = std::vector<Field>;

Rule coordinate() { return number(-kLargest, kLargest); }
Rule amount() { return number(0, kLargest); }
Rule fraction() { return number(0, 1); }
Rule angle() { return number(-1e6, 1e6); }
Rule elevation() { return number(-90, 90); }
Rule distance() { return number(1 / kLargest, kLargest); }
Rule three(const Rule& each) { return list(each, 3, 3); }
Rule one_or_three(const Rule& each) { return either({each, three(each)}); }
Rule one_or_two(const Rule& each) { return either({each, list(each, 2, 2)}); }
Rule point() { return three(coordinate()); }
Rule target() { return either({point(), text()}); }
Rule matrix(std::size_t size) { return list(list(coordinate(), size, size), size, size); }
Json origin() { return {0, 0, 0}; }
Json white() { return {1, 1, 1}; }

Rule image_file() { return file({".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tga"}); }

// These keys say where a texture lies on a surface.
Fields mapping_fields() {
    return {
        optional("projection", choice({"uv", "box"}), "uv").about(R"("box" needs no UVs)"),
        optional("scale", one_or_two(number(-1e6, 1e6)), {1, 1}),
        optional("rotation", angle(), 0),
        optional("offset", list(number(-1e6, 1e6), 2, 2), {0, 0}),
    };
}

// A material input is a value, or a texture that multiplies a value.
Rule input_rule(const PropertyInfo& info) {
    using Kind = PropertyInfo::Kind;
    const Rule each = number(info.kind == Kind::normal_map ? -info.most : 0, info.most);
    Fields texture = {
        optional("texture", image_file()),
        optional("factor", info.kind == Kind::color ? one_or_three(each) : each)
            .about("Multiplies the texture"),
        optional("color_space", choice({"srgb", "linear"})),
        optional("wrap", choice({"repeat", "clamp", "mirror"}), "repeat"),
        optional("filter", choice({"linear", "nearest"}), "linear"),
        optional("uv_set", integer(0, 1), 0),
    };
    texture = texture + mapping_fields();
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
        fields.back().exception = {"folder", ""};
    }
    const Fields others = {
        optional("ior", number(1, 5), plain.ior).about("The index of refraction"),
        optional("alpha_cutoff", fraction()).about("Turns opacity into a mask"),
        optional("attenuation_color", one_or_three(fraction()), white()),
        optional("attenuation_distance", distance(), plain.attenuation_distance),
        optional("thin", boolean(), false).about("Glass is a sheet, and not a solid"),
        optional("transparent_shadows", boolean(), false)
            .about("Light samples go straight through this solid glass"),
        optional("double_sided", boolean(), false).about("Emits from both faces"),
        optional("unlit", boolean(), false).about("Shows its base colour, whatever the light"),
        optional("vertex_colors", boolean(), false),
    };
    fields = fields + others;
    for (Field& field : fields) {
        if (is_override) field.fallback = nullptr;
    }
    if (is_override) return record(fields);
    fields.push_back(optional("folder", file({kFolderExtension}))
                         .about("A set of maps, named as ambientCG or Poly Haven names them"));
    for (const Field& field : mapping_fields())
        fields.push_back(optional(field.name, field.rule).about("Of all the maps of a folder"));
    return record(fields);
}

Rule part_rule() {
    return record({
        optional("category", text()).about("A class name, in place of the object's"),
        optional("material", text()).about("Replaces all of the part's materials"),
        optional("material_overrides", material_rule(true)).about("Changes single properties"),
        optional("enabled", boolean()).about("With false it is left out, and keeps its id"),
    });
}

Rule place_rule() {
    return record({
        optional("mode", choice({"rest", "drop", "float"}), "rest"),
        optional("on", text()).about("The name of the object that supports it"),
        optional("region", list(list(coordinate(), 2, 3), 2, 2))
            .about("The low and the high corner of where its centre may be"),
        per_field().about(R"(What its place depends on: "each" axes and "draw")"),
    });
}

// These stand in an object, or in its "physics".
Fields throw_fields() {
    return {
        optional("velocity", point()).about("With which a dynamic object starts"),
        optional("angular_velocity", three(angle()))
            .about("Degrees a second, about the world's axes"),
    };
}

Rule physics_rule() {
    const PhysicsMaterial plain;
    return record(
        throw_fields() +
        Fields{
            optional("dynamic", boolean(), false).about("It is simulated through the clip"),
            optional("friction", number(0, 10), plain.friction),
            optional("restitution", fraction(), plain.restitution).about("How much it bounces"),
            optional("density", distance(), plain.density),
            optional("collider", file(mesh_extensions()))
                .about("A mesh file of convex parts, in place of its own convex hull"),
        });
}

Rule object_rule() {
    return record(
        Fields{
            optional("shape", choice({"rectangle", "cube", "sphere"})),
            optional("file", file(mesh_extensions())).about("A mesh file"),
            optional("count", integer(0, kMostCopies))
                .about("Makes so many objects, named NAME_000, NAME_001 and so on"),
            optional("enabled", boolean(), true)
                .about("With false it is left out, and keeps its id"),
            optional("material", text()).about("Replaces all of the file's materials"),
            optional("material_overrides", material_rule(true)).about("Changes single properties"),
            optional("materials", map(material_rule(true)))
                .about("Changes single properties of the file's materials, by name"),
            optional("parts", map(part_rule()))
                .about("Changes to the file's nodes or groups, by names that may hold * and ?"),
            optional("lights", boolean(), true).about("Keeps the file's lights"),
            optional("emission", boolean(), true).about("Keeps the file's emission"),
            optional("shadow_catcher", boolean(), false)
                .about("The camera sees only the shadows on it"),
            optional("cull_back_faces", boolean(), false),
            optional("category", text()).about("A class name"),
            optional("smooth", boolean()).about("Forces smooth or flat shading"),
            optional("up", choice({"y", "z"})).about("The file's upward axis"),
            optional("normalize", boolean(), false)
                .about("Centres it, and makes its longest side 1"),
            optional("scale", one_or_three(coordinate()), white()),
            optional("rotation", three(angle()), origin())
                .about("Euler angles in degrees: Rz Ry Rx"),
            optional("quaternion", list(coordinate(), 4, 4))
                .about("[w, x, y, z], in place of rotation"),
            optional("position", point(), origin()),
            optional("object_to_world", matrix(4))
                .about("Rows, as in the manifest; in place of all its other placing"),
            optional("place", place_rule()).about("Finds it a place where it overlaps nothing"),
            optional("physics", physics_rule()),
            optional("animation", either({text(), integer(0, 1e9)}))
                .about("The name or the index of one of its file's"),
            optional("animation_time", number(-1e9, 1e9))
                .about("The seconds into its animation at which it starts; by default, 0"),
        } +
        throw_fields());
}

Rule light_rule() {
    const Fields placed = {
        optional("enabled", boolean(), true),
        optional("frame", choice({"world", "camera"}), "world")
            .about(R"(With "camera", it is placed in those axes: x right, y down, z forward)"),
    };
    const Fields common = placed + Fields{optional("color", one_or_three(amount()), white())};
    Fields aimed = {required("position", point()), optional("look_at", target(), origin())};
    aimed[1].exception = {"frame", "camera"};
    const Fields intense = {optional("intensity", amount(), 1).about("Per steradian")};
    const Fields spot = {
        optional("angle", number(0.1, 180), 45).about("Of the whole cone"),
        optional("blend", fraction(), 0.15).about("The share of the cone that fades"),
    };
    const Fields sun = {
        optional("irradiance", amount(), 1),
        optional("angle", number(0, 180), 0.53).about("Its diameter in degrees"),
        optional("direction", point()).about("In which its light travels"),
        optional("elevation", elevation()),
        optional("azimuth", angle()),
        optional("position", point()),
        optional("look_at", target()),
    };
    const Fields flat = {
        optional("size", one_or_two(distance()), {1, 1}),
        optional("roll", angle(), 0),
    };
    return tagged("type",
                  {{"point", common + Fields{required("position", point())} + intense},
                   {"spot", common + aimed + intense + spot},
                   {"sun", common + sun},
                   {"area", common + aimed + flat + Fields{optional("radiance", amount(), 1)}},
                   {"portal", placed + aimed + flat}});
}

Rule environment_rule() {
    return record({
        optional("file", file({".hdr", ".exr", ".pic"})).about("An equirectangular map"),
        optional("color", one_or_three(amount())).about("One radiance, in place of a map"),
        optional("strength", amount(), 1),
        optional("rotation", angle(), 0).about("About +Z, from +X towards +Y"),
        optional("visible", boolean(), true).about("With false, the background is transparent"),
        optional("backdrop", image_file())
            .about("An image behind the objects, which lights nothing"),
    });
}

}  // namespace

std::vector<Field> file_fields() {
    return {optional("$schema", text()).about("For editors; raymill ignores it"),
            optional("version", integer(kJobVersion, kJobVersion), kJobVersion)};
}

const Rule& fov_rule(bool is_fisheye) {
    static const Rule pinhole = number(0.001, 179.9);
    static const Rule fisheye = number(0.001, 360);
    return is_fisheye ? fisheye : pinhole;
}

const Rule& view_values_rule() {
    static const Rule rule = record({
        optional("height", distance()).about("Above the surface below the camera"),
        optional("offset", point()).about("In the drawn camera's axes: x right, y down, z forward"),
        optional("rotation", three(angle())).about("Euler angles about those axes: Rz Ry Rx"),
    });
    return rule;
}

std::vector<Field> lens_fields() {
    return {
        optional("model", choice({"pinhole", "orthographic", "equirectangular", "fisheye"})),
        optional("fov_x", fov_rule(true)).about("The horizontal field of view in degrees"),
        optional("K", matrix(3)).about("Intrinsics in pixels, in place of fov_x"),
        optional("ortho_width", either({distance(), choice({"fit"})}))
            .about(R"(The width of an orthographic view; "fit" frames the subject)"),
        optional("distortion", list(number(-1e6, 1e6), 4, 8)).about("OpenCV's coefficients"),
        optional("aperture_radius", amount()),
        optional("focus_distance", distance()),
    };
}

const Rule& motion_rule() {
    static const Rule rule = record({
        optional("azimuth", angle()),
        optional("elevation", angle()),
        optional("distance", coordinate()),
        optional("roll", angle()),
        optional("position", point()),
        optional("look_at", point()),
    });
    return rule;
}

// No key has a default here, because which ones are present selects the form of the pose.
const Rule& still_camera_rule() {
    static const Fields pose = {
        optional("position", point()),
        optional("look_at", target()).about("A point, or an object's name"),
        optional("up", point()),
        optional("roll", angle()).about("Anticlockwise, seen from behind the camera"),
        optional("distance", either({distance(), choice({"fit"})}))
            .about(R"(From look_at; "fit" frames the subject)"),
        optional("elevation", elevation()).about("Degrees above the XY plane"),
        optional("azimuth", angle()).about("Degrees from +X towards +Y"),
        optional("world_to_camera", matrix(4)).about("Rows; x right, y down, z forward"),
        optional("camera_to_world_opengl", matrix(4)).about("Rows; x right, y up, looking down -z"),
    };
    static const Rule rule = record(lens_fields() + pose);
    return rule;
}

const Rule& camera_rule() {
    static const Rule rule = with_keyframes(still_camera_rule());
    return rule;
}

const Rule& scene_rule() {
    static const Fields parts = {
        optional("materials", map(material_rule(false)), Json::object()).about("By name"),
        optional("objects", map(object_rule()), Json::object()).about("By name"),
        optional("lights", map(light_rule()), Json::object()).about("By name"),
        optional("environment", environment_rule(), Json::object()),
        optional("camera", still_camera_rule(), Json::object()),
        optional("gravity", amount(), 9.81).about("The acceleration towards -Z"),
    };
    static const Rule rule = with_keyframes(record(file_fields() + parts));
    return rule;
}

}  // namespace raymill
