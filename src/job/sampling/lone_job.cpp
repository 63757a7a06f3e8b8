#include "job/sampling/lone_job.h"

#include <fmt/core.h>

#include "job/format/grammar.h"
#include "job/sampling/compiled_job.h"
#include "job/schema/portable.h"

namespace raymill {
namespace {

// Returns keyframes, or the one value if all are equal.
Json keyframes_or_value(const std::map<double, Json>& values) {
    Json keys = Json::array();
    for (const auto& [seconds, value] : values) keys.push_back(Json::array({seconds, value}));
    const auto is_first = [&](const Json& key) { return key[1] == keys[0][1]; };
    return std::ranges::all_of(keys, is_first) ? keys[0][1] : Json{{"keys", keys}};
}

Json moving_camera_json(const CameraDescription& own,
                        const std::map<double, CameraDescription>& path) {
    Json camera = camera_json(own);
    std::map<std::string, std::map<double, Json>> values;
    for (const auto& [seconds, key] : path) {
        const Json each = camera_json(key);
        for (const auto& entry : camera.items()) {
            if (!entry.value().is_string())
                values[entry.key()][seconds] = each.value(entry.key(), entry.value());
        }
    }
    for (const auto& [name, keys] : values) camera[name] = keyframes_or_value(keys);
    return camera;
}

void write_measured_poses(Json& scene, const SceneMeasure& measure, const RecordedMotion& motion,
                          bool has_step_values) {
    for (const auto& entry : scene["objects"].items()) {
        Json& object = entry.value();
        if (object.contains("quaternion")) object.erase("rotation");
        std::map<double, Json> path;
        if (const auto found = motion.objects.find(entry.key()); found != motion.objects.end()) {
            for (const auto& [seconds, pose] : found->second) path[seconds] = pose.rows();
        }
        const Json keys = path.empty() ? Json() : keyframes_or_value(path);
        const bool is_dynamic = object.value("/physics/dynamic"_json_pointer, false);
        if (is_dynamic) {
            object["physics"]["dynamic"] = false;
            for (const char* key : {"velocity", "angular_velocity"}) {
                object.erase(key);
                object["physics"].erase(key);
            }
        }
        if (!object.contains("place") && !object.contains("object_to_world") && !is_dynamic &&
            !(has_step_values && keys.is_object()))
            continue;
        for (const std::string& rival : rivals_of({"objects", entry.key(), "object_to_world"}))
            object.erase(rival);
        if (const std::optional<Affine> pose = measure.object_to_world(entry.key())) {
            object["object_to_world"] = keys.is_object() ? keys : Json(pose->rows());
        } else {
            object["enabled"] = false;
        }
    }
    for (Json& light : scene["lights"]) {
        if (!light.contains("look_at") || !light["look_at"].is_string()) continue;
        const Double3 center = measure.center(light["look_at"]).value();
        light["look_at"] = {center.x, center.y, center.z};
    }
}

Json categories_json(const CategoryNames& categories) {
    const bool is_list = categories.empty() || categories.rbegin()->first == categories.size();
    Json json = is_list ? Json::array() : Json::object();
    for (const auto& [id, name] : categories) {
        if (is_list) {
            json.push_back(name);
        } else {
            json[name] = id;
        }
    }
    return json;
}

}  // namespace

std::string lone_job(const Job& job, const FrameDescription& frame, const SceneMeasure& measure,
                     const RecordedMotion& motion) {
    const CompiledJob& compiled = *job.compiled;
    FrameValues values(job);
    values.go_to(frame.id);
    JobDocument scene = values.scene();
    scene.json.erase("camera");
    check_scene(scene);
    write_measured_poses(scene.json, measure, motion, compiled.has_step_values);

    Json lone = {
        {"version", kJobVersion},
        {"scene", portable({scene.json, {"scene"}, scene.sources}, scene_rule(), Defaults::omit)},
        {"noise_key", fmt::format("{:016x}", frame.step ? frame.clip_key : frame.noise_key)},
        {"categories", categories_json(job.categories)},
        {"render",
         portable(compiled.root()["render"], *rule_within(job_rule(), "render"), Defaults::omit)},
        {"outputs", compiled.checked["outputs"]}};
    lone["scene"]["camera"] = moving_camera_json(frame.camera.value(), motion.camera);
    if (frame.step) (lone["time"] = compiled.checked["time"])["only_step"] = *frame.step;
    return json_text(lone, 2);
}

}  // namespace raymill
