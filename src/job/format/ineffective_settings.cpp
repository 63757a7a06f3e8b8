#include "job/format/ineffective_settings.h"

#include "job/sampling/compiled_job.h"
#include "job/schema/keyframes.h"
#include "model/lens.h"

namespace raymill {
namespace {

using Warnings = std::vector<std::string>;

// Returns true if a parameter may set this key of some entry of the section, or of the section
// itself.
bool may_vary(const CompiledJob& compiled, const std::string& section, const std::string& key) {
    const std::size_t depth = section == "objects" ? 2 : 1;
    return std::any_of(
        compiled.parameters.begin(), compiled.parameters.end(), [&](const Parameter& each) {
            return each.path[0] == section &&
                   (each.path.size() <= depth || each.path[depth] == key ||
                    (each.names_file && each.entries && each.entries->value(0).is_object()));
        });
}

void check_camera(const CompiledJob& compiled, Warnings& warnings) {
    const JobNode root = compiled.root();
    if (!root.has("views")) return;
    for (const KeyPath& set : root.sources().overrides_within({"scene", "camera"})) {
        const auto ignores = [&](const ViewSampler& sampler) { return sampler.ignores(set[2]); };
        if (set.size() > 2 &&
            std::all_of(compiled.samplers.begin(), compiled.samplers.end(), ignores))
            warnings.push_back(root.sources().locate(set) +
                               R"(: has no effect, because "views" has its own)");
    }
    const JobNode camera = root["scene"]["camera"];
    if (!camera.has("look_at") || camera["look_at"].json() == Json{0, 0, 0}) return;
    const Json& views = compiled.document.json["views"];
    for (const Json& set : views.is_array() ? views : Json::array({views})) {
        if (set.contains("look_at") || set["sampler"] == "list" || set["sampler"] == "inside")
            continue;
        warnings.push_back(
            root["views"].where() +
            R"(: a set without its own "look_at" looks at the origin, and not where the scene's camera does)");
        return;
    }
}

void check_materials(const CompiledJob& compiled, Warnings& warnings) {
    const Json& objects = compiled.checked["scene"]["objects"];
    for (const Parameter& parameter : compiled.parameters) {
        if (parameter.path[0] != "materials" || parameter.path.size() < 2) continue;
        const auto uses = [&](const Json& object) {
            const auto names_it = [&](const Json& entry) {
                return entry.value("material", "") == parameter.path[1];
            };
            return names_it(object) ||
                   std::ranges::any_of(object.value("parts", Json::object()), names_it);
        };
        if (std::none_of(objects.begin(), objects.end(), uses) &&
            !may_vary(compiled, "objects", "material") && !may_vary(compiled, "objects", "parts"))
            warnings.push_back(parameter.where +
                               ": has no effect, because no object has that material");
    }
}

// A transforms file may give its lens under keys that raymill does not know.
void check_camera_files(const CompiledJob& compiled, Warnings& warnings) {
    const JobNode camera = compiled.root()["scene"]["camera"];
    if (camera.has("fov_x") || camera.has("K") || camera.has("model") ||
        may_vary(compiled, "camera", "fov_x") || may_vary(compiled, "camera", "K"))
        return;
    for (const ViewSampler& sampler : compiled.samplers) {
        if (const std::optional<JobNode> frame = sampler.file_frame_without_lens())
            warnings.push_back(
                frame->where() +
                R"(: has no "fl_x", "camera_angle_x" or "x_fov", so it gets the default lens; add one of those, or give the view set "fov_x")");
    }
}

void check_depth(const Job& job, Warnings& warnings) {
    const JobNode outputs = job.compiled->root()["outputs"];
    if (!outputs.has("depth") || outputs["depth"].json().empty()) return;
    FrameValues frame(job);
    frame.go_to(0);
    CameraValues values = frame.camera_values();
    for (values.view_set = 0; values.view_set < job.view_sets.size(); ++values.view_set) {
        const ViewSet& set = job.view_sets[values.view_set];
        for (std::size_t view = 0; view < std::max<std::size_t>(set.rig.size(), 1); ++view) {
            values.keys.go_to_view(set, view);
            const char* part = part_looking_back(values.camera(job, {}).lens, job.render);
            if (part == nullptr) continue;
            warnings.push_back(outputs["depth"].where() +
                               ": is z along the camera's axis, which is negative " + part +
                               R"(; use the "distance" pass instead)");
            return;
        }
    }
}

void check_splits(const Job& job, Warnings& warnings) {
    if (job.splits.empty()) return;
    const std::string where = job.compiled->root()["splits"].where();
    const auto outlasts_variant = [&](const PlacedObject& object) {
        const std::optional<PlaceRule>& rule = object.description->place;
        const auto is_named = [&](const Axis& axis) {
            return std::ranges::count(rule.value().per.value(), axis.name) > 0;
        };
        return rule && rule->per && !std::ranges::all_of(job.axes, is_named);
    };
    if (std::ranges::count(job.view_sets, "", &ViewSet::split) == 0) {
        warnings.push_back(where +
                           R"(: has no effect, because every view set names its own "split")");
    } else if (std::ranges::any_of(job.scene.objects, outlasts_variant)) {
        warnings.push_back(
            where +
            R"(: variants that share a pile may get different splits; in place of an axis, use a "choice" with "per": ["draw", "view"])");
    }
}

// Placing and the simulation read the scene of time 0.
void check_keyed_simulation(const JobNode& root, const std::vector<FoundKeyframes>& keyed,
                            Warnings& warnings) {
    const bool has_dynamic = std::ranges::any_of(
        root["scene"]["objects"].json(),
        [](const Json& object) { return object.value("/physics/dynamic"_json_pointer, false); });
    for (const FoundKeyframes& each : keyed) {
        const std::string& key = each.path[each.path[1] == "objects" ? 3 : 1];
        if (key == "gravity" || key == "physics" || key == "place" || key.ends_with("velocity"))
            warnings.push_back(
                root.sources().locate(each.path) +
                ": keeps its value of time 0, because placing and physics start there");
        if (key == "scale" && has_dynamic)
            warnings.push_back(root.sources().locate(each.path) +
                               ": dynamic objects collide with this one at its size of time 0");
    }
}

void check_time(const Job& job, Warnings& warnings) {
    const JobNode root = job.compiled->root();
    const auto needs = [&](const JobNode& node, const char* cause) {
        warnings.push_back(node.where() + ": has no effect, because " + cause);
    };
    constexpr const char* kNoTime = R"(the job has no "time")";
    const bool may_become_dynamic =
        std::ranges::any_of(job.compiled->parameters, [](const Parameter& each) {
            return each.path[0] == "objects" &&
                   (each.path.size() < 3 || each.path.back() == "physics" ||
                    each.path.back() == "dynamic");
        });
    std::set<std::string> entries;  // The objects of a count get one warning.
    for (const auto& entry : root["scene"]["objects"].json().items()) {
        const Json& object = entry.value();
        const bool has_physics = object.contains("physics");
        const bool is_thrown = object.contains("velocity") || object.contains("angular_velocity") ||
                               (has_physics && (object["physics"].contains("velocity") ||
                                                object["physics"].contains("angular_velocity")));
        const bool is_dynamic = has_physics && object["physics"]["dynamic"] == true;
        if (!is_thrown && !is_dynamic && !object.contains("animation_time")) continue;
        const JobNode node = root["scene"]["objects"][entry.key()];
        if (!entries.insert(node.where()).second) continue;
        if (is_dynamic && !job.time) needs(node["physics"]["dynamic"], kNoTime);
        if (is_thrown && !is_dynamic && !may_become_dynamic)
            warnings.push_back(
                node.where() +
                R"(: its velocity has no effect without "physics": {"dynamic": true})");
        if (node.has("animation_time") && !node.has("animation") &&
            !may_vary(*job.compiled, "objects", "animation"))
            needs(node["animation_time"], R"(the object has no "animation")");
    }
    for (const Parameter& each : job.compiled->parameters) {
        if (each.path[0] != "objects" || each.path.size() < 3 ||
            !each.path.back().ends_with("velocity"))
            continue;
        const Json& object = root["scene"]["objects"][each.path[1]].json();
        if (!object.value("/physics/dynamic"_json_pointer, false) && !may_become_dynamic &&
            entries.insert(each.where).second)
            warnings.push_back(each.where +
                               R"(: has no effect without "physics": {"dynamic": true})");
    }
    const std::vector<FoundKeyframes> keyed = find_keyframes(root["scene"].json(), {"scene"});
    if (job.time) return check_keyed_simulation(root, keyed, warnings);
    if (!keyed.empty())
        warnings.push_back(root.sources().locate(keyed[0].path) +
                           ": keeps its value of time 0, because " + kNoTime);
    if (!root.has("views")) return;
    for (const JobNode& set :
         root["views"].json().is_array() ? root["views"].entries() : std::vector{root["views"]}) {
        if (set.has("motion")) needs(set["motion"], kNoTime);
    }
}

}  // namespace

Warnings find_ineffective_settings(const Job& job) {
    const CompiledJob& compiled = *job.compiled;
    Warnings warnings;
    check_camera(compiled, warnings);
    check_camera_files(compiled, warnings);
    check_materials(compiled, warnings);
    check_depth(job, warnings);
    check_splits(job, warnings);
    check_time(job, warnings);
    if (job.render.background && job.scene.environment.visible &&
        !may_vary(compiled, "environment", "visible")) {
        warnings.push_back(compiled.root()["render"]["background"].where() +
                           R"(: does not show unless the environment has "visible": false)");
    }
    return warnings;
}

}  // namespace raymill
