#include "job/read_views.h"

#include <set>

#include "job/pose.h"
#include "job/read_lens.h"

namespace raymill {
namespace {

// What a camera takes from its view set when it does not say otherwise.
struct CameraDefaults {
    Double3 look_at;
    double roll_degrees = 0;
};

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

Affine read_pose(const JobNode& camera, const CameraDefaults& defaults) {
    const std::string form = pose_form(camera);
    if (form == "world_to_camera") return read_rigid(camera[form]).inverse();
    if (form == "camera_to_world_opengl") return swap_opencv_and_opengl(read_rigid(camera[form]));

    const Double3 target = camera.has("look_at") ? camera["look_at"].vector() : defaults.look_at;
    const double roll = camera.number_or("roll", defaults.roll_degrees);
    if (form == "distance") {
        return orbit_pose(target, camera["distance"].number(), camera.number_or("elevation", 0),
                          camera.number_or("azimuth", 0), roll);
    }
    if (form.empty()) {
        camera.fail(std::string(R"(has no pose: give a "position", a "distance" or a matrix)") +
                    (camera.key() == "camera" ? R"(, or give the job "views")" : ""));
    }
    const Double3 position = camera["position"].vector();
    if (length(position - target) == 0) camera["position"].fail("is the point that it looks at");
    const Double3 up = camera.has("up") ? camera["up"].vector() : Double3{0, 0, 1};
    if (length(up) == 0) camera["up"].fail("must not be zero");
    return look_at_pose(position, target, up, roll);
}

// `layers` end with the camera. Unless one says otherwise, it focuses on what it looks at.
CameraDescription read_camera(const std::vector<JobNode>& layers, const CameraDefaults& defaults,
                              const RenderSettings& render) {
    const JobNode& node = layers.back();
    CameraDescription camera{read_pose(node, defaults), read_lens(layers, render)};
    if (camera.lens.aperture_radius > 0 && camera.lens.focus_distance == 0) {
        const Double3 target = node.has("look_at") ? node["look_at"].vector() : defaults.look_at;
        camera.lens.focus_distance =
            dot(target - camera.camera_to_world.position, camera.camera_to_world.z);
        if (camera.lens.focus_distance <= 0)
            node.fail(R"(has an aperture, and so needs a "focus_distance")");
    }
    return camera;
}

// How many of its radii away a sphere must be to fit the image, with a small margin.
double radii_to_fit(const Lens& lens, const RenderSettings& render) {
    if (lens.model != Lens::Model::pinhole) return 2;
    const double tangent = std::min(std::min(lens.cx, render.width - lens.cx) / lens.fx,
                                    std::min(lens.cy, render.height - lens.cy) / lens.fy);
    return std::hypot(1.0, 1.08 / tangent) * (tangent > 0 ? 1 : NAN);
}

auto orbit_camera(const JobNode& node, const Lens& lens, const CameraDefaults& defaults,
                  const RenderSettings& render) {
    const bool fit = node["distance"].json().is_string();
    const double reach = fit ? radii_to_fit(lens, render) : node["distance"].number();
    if (!std::isfinite(reach))
        node["distance"].fail("cannot fit a subject, because K's centre is outside the image");
    return [=, count = node["count"].number(), elevation = node["elevation"].number()](
               std::uint64_t index, const SubjectRadius& radius) {
        const double distance = fit && radius ? reach * radius(defaults.look_at) : reach;
        const double azimuth = 360 * static_cast<double>(index) / count;
        CameraDescription camera{
            orbit_pose(defaults.look_at, distance, elevation, azimuth, defaults.roll_degrees),
            lens};
        if (lens.focus_distance == 0) camera.lens.focus_distance = distance;
        return camera;
    };
}

ViewSet read_set(const JobNode& node, const JobNode& scene_camera, const RenderSettings& render) {
    const CameraDefaults defaults{node["look_at"].vector(), node["roll"].number()};
    ViewSet set;
    set.split = node["split"].text();
    set.name = node.has("name") ? node["name"].text() : set.split;
    if (node["sampler"].text() == "orbit") {
        set.count = node["count"].integer();
        set.camera = orbit_camera(node, read_lens({scene_camera, node}, render), defaults, render);
        return set;
    }
    std::vector<CameraDescription> cameras;
    for (const JobNode& camera : node["cameras"].entries()) {
        cameras.push_back(read_camera({scene_camera, node, camera}, defaults, render));
    }
    set.count = cameras.size();
    set.camera = [cameras = std::move(cameras)](std::uint64_t index,
                                                const SubjectRadius& /*radius*/) {
        return cameras[index];
    };
    return set;
}

}  // namespace

std::vector<ViewSet> read_views(const JobNode& job, const RenderSettings& render) {
    const JobNode scene_camera = job["scene"]["camera"];

    if (!job.has("views")) {
        CameraDescription camera = read_camera({scene_camera}, {}, render);
        return {{"train", "train", 1,
                 [camera](std::uint64_t /*index*/, const SubjectRadius& /*radius*/) {
                     return camera;
                 }}};
    }
    const JobNode views = job["views"];
    std::vector<ViewSet> sets;
    std::set<std::string> names;
    for (const JobNode& node : views.json().is_array() ? views.entries() : std::vector{views}) {
        sets.push_back(read_set(node, scene_camera, render));
        if (!names.insert(sets.back().name).second) {
            node.fail("another view set is named " + brief(sets.back().name) +
                      R"(; give each its own "name" or "split")");
        }
    }
    return sets;
}

}  // namespace raymill
