#include "job/sampling/planner.h"

#include <fmt/core.h>

#include "job/format/grammar.h"
#include "job/sampling/compiled_job.h"
#include "model/pose.h"

namespace raymill {
namespace {

// A file's name need not be UTF-8.
std::string json_text(const Json& value, int indent = -1) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

// Makes paths absolute, and leaves out the keys that are at their defaults.
Json portable(const JobNode& node, const Rule& general) {
    const Rule& rule = alternative_for(general, node.json());
    if (rule.kind == Rule::Kind::file)
        return std::filesystem::absolute(node.folder() / node.text());
    if (!node.json().is_object()) return node.json();
    Json result = Json::object();
    for (const JobNode& part : node.entries()) {
        const Field* field = find_field(rule, part.key());
        const Json value = portable(part, *rule_within(rule, part.key()));
        if (field == nullptr || value != field->fallback) result[part.key()] = value;
    }
    return result;
}

Json camera_json(const CameraDescription& camera) {
    const Lens& lens = camera.lens;
    Json json = {{"camera_to_world_opengl", swap_opencv_and_opengl(camera.camera_to_world).rows()}};
    if (lens.model == Projection::equirectangular) {
        json["model"] = "equirectangular";
        return json;
    }
    json["model"] = lens.model == Projection::orthographic ? "orthographic" : "pinhole";
    json["K"] = {{lens.fx, lens.skew, lens.cx}, {0, lens.fy, lens.cy}, {0, 0, 1}};
    if (!lens.distortion.empty()) json["distortion"] = lens.distortion;
    if (lens.aperture_radius > 0) {
        json["aperture_radius"] = lens.aperture_radius;
        json["focus_distance"] = lens.focus_distance;
    }
    return json;
}

}  // namespace

Planner::Planner(const Job& job) : job_(job), frame_(std::make_unique<FrameValues>(job)) {}

Planner::~Planner() = default;

FrameDescription Planner::go_to(std::uint64_t id) {
    frame_->go_to(id);
    const std::vector<Parameter>& parameters = job_.compiled->parameters;
    Json values = Json::object();
    std::string scene_values;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        const Json& value = values[parameters[i].name] = frame_->values[i];
        if (parameters[i].is_of_camera()) continue;
        scene_values.append(value.is_string() ? '"' + value.get<std::string>() : value.dump())
            .push_back('\0');
    }
    has_new_scene_ = scene_values_ != scene_values;
    scene_values_ = std::move(scene_values);

    const ViewSet& set = job_.view_sets[frame_->view_set];
    return {id,
            id / job_.view_count(),
            frame_->keys.draw,
            id % job_.view_count(),
            set.name,
            set.split,
            json_text(values),
            job_.compiled->noise_key.value_or(frame_->keys.noise()),
            {}};
}

SceneDescription Planner::scene() const { return frame_->scene(); }

CameraDescription Planner::camera(const SubjectRadius& radius) const {
    return frame_->camera(radius);
}

std::string Planner::lone_job(const FrameDescription& frame) const {
    const CompiledJob& compiled = *job_.compiled;
    const JobDocument scene =
        resolve_scene(compiled.document, ScenePart::world, compiled.parameters, frame_->values);
    Json job = {{"version", kJobVersion},
                {"scene", portable({scene.json, {"scene"}, scene.sources}, scene_rule())},
                {"noise_key", fmt::format("{:016x}", frame.noise_key)},
                {"categories", job_.categories},
                {"render", portable(compiled.root()["render"], *rule_within(job_rule(), "render"))},
                {"outputs", compiled.checked["outputs"]}};
    job["scene"]["camera"] = camera_json(frame.camera.value());
    return json_text(job, 2);
}

}  // namespace raymill
