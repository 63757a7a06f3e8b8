#include "job/sampling/planner.h"

#include <fmt/core.h>

#include <numeric>

#include "base/error.h"
#include "job/format/grammar.h"
#include "job/format/read_camera.h"
#include "job/sampling/scene_sampler.h"
#include "job/schema/portable.h"

namespace raymill {
namespace {

// Writes the values of all parameters as one JSON object, sorted by name.
class ParameterText {
  public:
    explicit ParameterText(const std::vector<Parameter>& parameters) : parameters_(parameters) {
        std::vector<std::size_t> order(parameters.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(
            order, {}, [&](std::size_t i) -> auto& { return parameters[i].name; });
        for (const std::size_t i : order)
            members_.push_back({i, json_text(parameters[i].name) + ':', {}, {}});
    }

    std::string of(const std::vector<ParameterValue>& values) {
        std::string text;
        text.reserve(last_size_ + last_size_ / 16);
        for (Member& member : members_) {
            const ParameterValue& value = values[member.parameter];
            if (member.value != value) rewrite(member, value);
            text.append(text.empty() ? "{" : ",").append(member.key).append(member.text);
        }
        text.append(text.empty() ? "{}" : "}");
        last_size_ = text.size();
        return text;
    }

  private:
    struct Member {
        std::size_t parameter;
        std::string key;
        std::optional<ParameterValue> value;  // the one that `text` shows
        std::string text;
    };

    void rewrite(Member& member, const ParameterValue& value) const {
        const Parameter& parameter = parameters_[member.parameter];
        member.value = value;
        member.text.clear();
        if (parameter.entries || parameter.is_count) {
            member.text = json_text(parameter.json_of(value));
        } else if (value.numbers.is_list) {
            append_json_numbers(member.text, value.numbers.span());
        } else {
            append_json_number(member.text, value.numbers.parts[0]);
        }
    }

    const std::vector<Parameter>& parameters_;
    std::vector<Member> members_;
    std::size_t last_size_ = 0;
};

void write_measured_poses(Json& scene, const SceneMeasure& measure) {
    for (const auto& entry : scene["objects"].items()) {
        Json& object = entry.value();
        if (object.contains("quaternion")) object.erase("rotation");
        if (!object.contains("place") && !object.contains("object_to_world")) continue;
        for (const std::string& rival : rivals_of({"objects", entry.key(), "object_to_world"}))
            object.erase(rival);
        if (const std::optional<Affine> pose = measure.object_to_world(entry.key())) {
            object["object_to_world"] = pose->rows();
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

struct Planner::State {
    explicit State(const Job& job) : frame(job), sampler(job), text(job.compiled->parameters) {}

    FrameValues frame;
    SceneSampler sampler;
    ParameterText text;
};

Planner::Planner(const Job& job) : job_(job), state_(std::make_unique<State>(job)) {}
Planner::~Planner() = default;

PlannedFrame Planner::plan_view(std::uint64_t id) {
    FrameValues& values = state_->frame;
    values.go_to(id);
    const ViewSet& set = job_.view_sets[values.view_set];
    PlannedFrame planned{{id,
                          id / job_.view_count(),
                          values.keys.draw,
                          id % job_.view_count(),
                          set.name,
                          set.split.empty() ? split_of_variant(job_, values.variant) : set.split,
                          state_->text.of(values.values),
                          job_.compiled->noise_key.value_or(values.keys.noise()),
                          {},
                          values.keys.rig_camera,
                          values.keys.index}};
    planned.camera = [&job = job_, own = values.camera_values()](const SceneMeasure& measure) {
        return own.camera(job, measure);
    };
    return planned;
}

std::string Planner::scene_key() const {
    std::string key;
    const auto append = [&](const auto& value) {
        key.append(reinterpret_cast<const char*>(&value), sizeof(value));
    };
    const std::vector<ParameterValue>& values = state_->frame.values;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (job_.compiled->parameters[i].is_of_camera()) continue;
        append(values[i].entry);
        std::ranges::for_each(values[i].numbers.span(), append);
    }
    if (job_.compiled->may_place) append(state_->frame.variant);
    return key;
}

PlannedFrame Planner::plan(std::uint64_t id) {
    PlannedFrame planned = plan_view(id);
    try {
        planned.scene = state_->sampler.scene(state_->frame);
    } catch (const InputError& error) {
        planned.error = error.what();
    }
    return planned;
}

std::string lone_job(const Job& job, const FrameDescription& frame, const SceneMeasure& measure) {
    const CompiledJob& compiled = *job.compiled;
    FrameValues values(job);
    values.go_to(frame.id);
    JobDocument scene = values.scene();
    scene.json.erase("camera");
    check_scene(scene);
    write_measured_poses(scene.json, measure);

    Json lone = {
        {"version", kJobVersion},
        {"scene", portable({scene.json, {"scene"}, scene.sources}, scene_rule(), Defaults::omit)},
        {"noise_key", fmt::format("{:016x}", frame.noise_key)},
        {"categories", categories_json(job.categories)},
        {"render",
         portable(compiled.root()["render"], *rule_within(job_rule(), "render"), Defaults::omit)},
        {"outputs", compiled.checked["outputs"]}};
    lone["scene"]["camera"] = camera_json(frame.camera.value());
    return json_text(lone, 2);
}

}  // namespace raymill
