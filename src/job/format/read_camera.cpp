#include "job/format/read_camera.h"

#include <fmt/core.h>

#include <map>
#include <numbers>
#include <set>

#include "base/error.h"
#include "job/format/grammar.h"
#include "job/schema/check.h"
#include "model/camera_shift.h"
#include "model/lens.h"
#include "model/pose.h"

namespace raymill {
namespace {

using std::numbers::pi;

constexpr double kDefaultFovDegrees = 40;
constexpr double kDefaultFisheyeFovDegrees = 180;
constexpr double kDefaultOrthoWidth = 2;

// A subject that is fitted leaves this much more room than it needs.
constexpr double kFitMargin = 1.08;

const std::vector<std::string> kScaleKeys = {"fov_x", "ortho_width", "K"};
const std::map<Projection, std::set<std::string>> kKeysOfModel = {
    {Projection::pinhole, {"fov_x", "K", "distortion", "aperture_radius", "focus_distance"}},
    {Projection::orthographic, {"ortho_width", "K"}},
    {Projection::equirectangular, {}},
    {Projection::fisheye, {"fov_x", "K", "distortion"}}};

struct LensKeys {
    Projection model = Projection::pinhole;
    std::map<std::string, JobNode> values;

    void overlay(const JobNode& layer) {
        if (layer.has("model")) {
            const auto named = layer["model"].choice<Projection>(
                {"pinhole", "orthographic", "equirectangular", "fisheye"});
            if (named != model) values.clear();
            model = named;
        }
        for (const std::string key :
             {"fov_x", "ortho_width", "K", "distortion", "aperture_radius", "focus_distance"}) {
            if (!layer.has(key)) continue;
            if (!kKeysOfModel.at(model).contains(key))
                layer[key].fail(R"(does not go with the camera's "model")");
            const bool is_scale = std::count(kScaleKeys.begin(), kScaleKeys.end(), key) > 0;
            for (const std::string& other : kScaleKeys) {
                if (!is_scale || other == key) continue;
                layer.exclude(key, other);
                values.erase(other);
            }
            values.insert_or_assign(key, layer[key]);
        }
    }

    double number_or(const char* key, double fallback) const {
        return values.contains(key) && !fits(key) ? values.at(key).number() : fallback;
    }
    bool fits(const char* key) const {
        return values.contains(key) && values.at(key).json().is_string();
    }
};

void read_matrix(const JobNode& node, Lens& lens) {
    const std::vector<JobNode> rows = node.entries();
    const Double3 x = rows[0].vector();
    const Double3 y = rows[1].vector();
    if (x.x < 1e-9 || y.y < 1e-9 || y.x != 0 || rows[2].vector() != Double3{0, 0, 1}) {
        node.fail("must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]] with positive fx and fy");
    }
    lens = {lens.model, x.x, y.y, x.z, y.z, x.y, lens.distortion};
}

// Returns the key that selects the form of the pose, or an empty string if there is none. Fails if
// a key of another form is present too.
std::string pose_form(const JobNode& camera) {
    static const std::vector<std::pair<std::string, std::set<std::string>>> forms = {
        {"world_to_camera", {}},
        {"camera_to_world_opengl", {}},
        {"position", {"look_at", "up", "roll"}},
        {"distance", {"look_at", "elevation", "azimuth", "roll"}}};
    for (const auto& [form, companions] : forms) {
        if (!camera.has(form)) continue;
        for (const char* key : {"camera_to_world_opengl", "position", "distance", "look_at", "up",
                                "roll", "elevation", "azimuth"}) {
            if (key != form && !companions.contains(key)) camera.exclude(form, key);
        }
        return form;
    }
    return "";
}

// Returns the distance, in radii, at which a sphere fits in the image with a small margin.
double radii_to_fit(const Lens& lens, const RenderSettings& render) {
    if (lens.model != Projection::pinhole && lens.model != Projection::fisheye) return 2;
    const double tangent = std::min(std::min(lens.cx, render.width - lens.cx) / lens.fx,
                                    std::min(lens.cy, render.height - lens.cy) / lens.fy);
    if (tangent <= 0) return NAN;
    if (lens.model == Projection::pinhole) return std::hypot(1.0, kFitMargin / tangent);
    // A fisheye comes no nearer than a panorama does.
    double low = 0;
    double high = std::min(pi / 6, fisheye_reach(lens));
    for (int step = 0; step < 50; ++step) {
        const double angle = (low + high) / 2;
        (kFitMargin * fisheye_radius(lens, angle) < tangent ? low : high) = angle;
    }
    return 1 / std::sin(high);
}

double read_distance(const JobNode& node, Double3 target, const Lens& lens,
                     const CameraDefaults& defaults, const RenderSettings& render) {
    if (node.json().is_number()) return node.number();
    const double radii = radii_to_fit(lens, render);
    if (!std::isfinite(radii))
        node.fail("cannot fit a subject, because K's centre is outside the image");
    return radii * defaults.subject_radius(target);
}

Affine read_position(const JobNode& camera, Double3 target, double roll_degrees) {
    const Double3 position = camera["position"].vector();
    if (length(position - target) == 0) camera["position"].fail("is the point that it looks at");
    const Double3 up = camera.has("up") ? camera["up"].vector() : Double3{0, 0, 1};
    if (length(up) == 0) camera["up"].fail("must not be zero");
    return look_at_pose(position, target, up, roll_degrees);
}

Double3 read_target(const JobNode& pose, const CameraDefaults& defaults) {
    const std::optional<JobNode> node = pose.has("look_at") ? pose["look_at"] : defaults.look_at;
    if (!node) return {};
    return node->json().is_string() ? defaults.center_of_object(*node) : node->vector();
}

// A camera that is given as a matrix need not look at `target`.
void fit_ortho_width(CameraDescription& camera, Double3 target, const CameraDefaults& defaults,
                     const RenderSettings& render) {
    const Double3 seen = camera.camera_to_world.inverse().point(target);
    const double radius = defaults.subject_radius(target) + std::hypot(seen.x, seen.y);
    camera.lens.fx = camera.lens.fy =
        std::min(render.width, render.height) / (2 * kFitMargin * radius);
}

Lens read_fisheye(const LensKeys& keys, const RenderSettings& render) {
    Lens lens{keys.model, 1, 1, render.width / 2.0, render.height / 2.0, 0, {0, 0, 0, 0}};
    if (keys.values.contains("distortion")) {
        const JobNode& node = keys.values.at("distortion");
        lens.distortion = node.json().get<std::vector<double>>();
        if (lens.distortion.size() != 4) node.fail("must be a fisheye's four numbers, k1 to k4");
    }
    if (keys.values.contains("K")) {
        read_matrix(keys.values.at("K"), lens);
        return lens;
    }
    const double half_angle = keys.number_or("fov_x", kDefaultFisheyeFovDegrees) * pi / 360;
    if (const double reach = fisheye_reach(lens); half_angle > reach + 1e-9)
        keys.values.at("distortion")
            .fail(fmt::format(
                R"(folds over at a field of view of {:.0f} degrees; give a smaller "fov_x", or "K")",
                reach * 360 / pi));
    lens.fx = lens.fy = lens.cx / fisheye_radius(lens, half_angle);
    return lens;
}

Lens read_lens(const LensKeys& keys, const RenderSettings& render) {
    const double width = render.width;
    const double height = render.height;
    if (keys.model == Projection::equirectangular)
        return {keys.model, width / (2 * pi), height / pi, width / 2, height / 2};
    if (keys.model == Projection::fisheye) return read_fisheye(keys, render);

    if (const auto fov = keys.values.find("fov_x"); fov != keys.values.end())
        check(fov_rule(false), fov->second.json(), fov->second.path(), fov->second.sources());
    const double span = keys.model == Projection::orthographic
                            ? keys.number_or("ortho_width", kDefaultOrthoWidth)
                            : 2 * std::tan(keys.number_or("fov_x", kDefaultFovDegrees) * pi / 360);
    Lens lens{keys.model, width / span, width / span, width / 2, height / 2};
    if (keys.values.contains("K")) read_matrix(keys.values.at("K"), lens);
    if (keys.values.contains("distortion")) {
        const JobNode& node = keys.values.at("distortion");
        lens.distortion = node.json().get<std::vector<double>>();
        if (lens.distortion.size() == 6 || lens.distortion.size() == 7)
            node.fail("must have 4, 5 or 8 numbers, as in OpenCV");
    }
    lens.aperture_radius = keys.number_or("aperture_radius", 0);
    lens.focus_distance = keys.number_or("focus_distance", 0);
    return lens;
}

CameraShift read_shift(const JobNode& motion, double seconds) {
    const auto number = [&](const char* key) { return motion.number_or(key, 0) * seconds; };
    const auto vector = [&](const char* key) {
        return motion.has(key) ? motion[key].vector() * seconds : Double3{};
    };
    return {number("azimuth"),  number("elevation"), number("roll"),
            number("distance"), vector("position"),  vector("look_at")};
}

}  // namespace

Affine read_rigid(const JobNode& node) {
    const auto rows = node.json().get<Matrix4>();
    if (rows[3] != std::array<double, 4>{0, 0, 0, 1}) {
        node.fail("its last row must be [0, 0, 0, 1]; is the matrix transposed?");
    }
    const Affine pose = Affine::from_rows(rows);
    // This accepts matrices that were printed with four digits.
    constexpr double kTolerance = 1e-3;
    if (std::abs(length(pose.x) - 1) > kTolerance || std::abs(length(pose.y) - 1) > kTolerance ||
        std::abs(dot(pose.x, pose.y)) > kTolerance ||
        length(cross(pose.x, pose.y) - pose.z) > kTolerance) {
        node.fail("must be a rotation and a translation, without scaling or mirroring");
    }
    return pose;
}

CameraDescription read_camera(const JobNode& pose, const std::vector<JobNode>& lenses,
                              const CameraDefaults& defaults, const RenderSettings& render) {
    const std::string form = pose_form(pose);
    if (form.empty() && !defaults.distance) {
        pose.fail(std::string(R"(has no pose: give a "position", a "distance" or a matrix)") +
                  (pose.key() == "camera" ? R"(, or give the job "views")" : ""));
    }
    LensKeys keys;
    for (const JobNode& layer : lenses) keys.overlay(layer);
    CameraDescription camera{{}, read_lens(keys, render)};
    Affine& to_world = camera.camera_to_world;
    Lens& lens = camera.lens;
    Double3 target = read_target(pose, defaults);
    const bool has_moved = defaults.motion && defaults.seconds != 0;
    const double roll = pose.number_or("roll", defaults.roll_degrees);
    if (form == "world_to_camera") {
        to_world = read_rigid(pose[form]).inverse();
    } else if (form == "camera_to_world_opengl") {
        to_world = swap_opencv_and_opengl(read_rigid(pose[form]));
    } else if (form == "position") {
        to_world = read_position(pose, target, roll);
    } else {
        const double distance = read_distance(form.empty() ? *defaults.distance : pose[form],
                                              target, lens, defaults, render);
        to_world = orbit_pose(target, distance, pose.number_or("elevation", 0),
                              pose.number_or("azimuth", 0), roll);
        if (lens.focus_distance == 0 && !has_moved) lens.focus_distance = distance;
    }
    if (keys.fits("ortho_width")) fit_ortho_width(camera, target, defaults, render);
    if (has_moved) {
        const CameraShift shift = read_shift(defaults.motion.value(), defaults.seconds);
        AimedCamera aimed{to_world, target, roll, {}};
        if (form == "position") aimed.up = pose.has("up") ? pose["up"].vector() : Double3{0, 0, 1};
        const bool is_matrix = form == "world_to_camera" || form == "camera_to_world_opengl";
        to_world = in_context(defaults.motion->where(), [&] {
            return is_matrix ? shifted(to_world, shift) : shifted(aimed, shift);
        });
        target = target + shift.look_at;
    }
    if (lens.aperture_radius > 0 && lens.focus_distance == 0) {
        lens.focus_distance = dot(target - to_world.position, to_world.z);
        if (lens.focus_distance <= 0)
            pose.fail(R"(has an aperture, and so needs a "focus_distance")");
    }
    return camera;
}

Json camera_json(const CameraDescription& camera) {
    const Lens& lens = camera.lens;
    Json json = {{"camera_to_world_opengl", swap_opencv_and_opengl(camera.camera_to_world).rows()}};
    if (lens.model == Projection::equirectangular) {
        json["model"] = "equirectangular";
        return json;
    }
    json["model"] = name_of(lens.model);
    json["K"] = {{lens.fx, lens.skew, lens.cx}, {0, lens.fy, lens.cy}, {0, 0, 1}};
    if (!lens.distortion.empty()) json["distortion"] = lens.distortion;
    if (lens.aperture_radius > 0) {
        json["aperture_radius"] = lens.aperture_radius;
        json["focus_distance"] = lens.focus_distance;
    }
    return json;
}

}  // namespace raymill
