#include "job/read_camera.h"

#include <set>

#include "job/pose.h"
#include "job/read_lens.h"

namespace raymill {
namespace {

// The key that gives the pose its form, once no key of another form is there. Empty if none does.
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

// How many of its radii away a sphere must be to fit the image, with a small margin.
double radii_to_fit(const Lens& lens, const RenderSettings& render) {
    if (lens.model != Lens::Model::pinhole) return 2;
    const double tangent = std::min(std::min(lens.cx, render.width - lens.cx) / lens.fx,
                                    std::min(lens.cy, render.height - lens.cy) / lens.fy);
    return std::hypot(1.0, 1.08 / tangent) * (tangent > 0 ? 1 : NAN);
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

}  // namespace

Affine read_rigid(const JobNode& node) {
    const auto rows = node.json().get<Matrix4>();
    if (rows[3] != std::array<double, 4>{0, 0, 0, 1}) {
        node.fail("its last row must be [0, 0, 0, 1]; is the matrix transposed?");
    }
    const Affine pose = Affine::from_rows(rows);
    constexpr double kTolerance = 1e-3;  // lets matrices pass that were printed with four digits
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
    CameraDescription camera{{}, read_lens(lenses, render)};
    Affine& to_world = camera.camera_to_world;
    Lens& lens = camera.lens;
    const Double3 target = pose.has("look_at") ? pose["look_at"].vector() : defaults.look_at;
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
        if (lens.focus_distance == 0) lens.focus_distance = distance;
    }
    if (lens.aperture_radius > 0 && lens.focus_distance == 0) {
        lens.focus_distance = dot(target - to_world.position, to_world.z);
        if (lens.focus_distance <= 0)
            pose.fail(R"(has an aperture, and so needs a "focus_distance")");
    }
    return camera;
}

}  // namespace raymill
