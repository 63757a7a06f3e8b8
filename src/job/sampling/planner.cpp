#include "job/sampling/planner.h"

#include <numeric>

#include "base/error.h"
#include "job/sampling/scene_sampler.h"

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

}  // namespace

struct Planner::State {
    explicit State(const Job& job) : frame(job), sampler(job), text(job.compiled->parameters) {}

    FrameValues frame;
    SceneSampler sampler;
    ParameterText text;
};

Planner::Planner(const Job& job) : job_(job), state_(std::make_unique<State>(job)) {}
Planner::~Planner() = default;

PlannedFrame Planner::plan_view(std::uint64_t id, std::int64_t step) {
    FrameValues& values = state_->frame;
    values.go_to(id, step);
    const ViewSet& set = job_.view_sets[values.view_set];
    PlannedFrame planned{{id,
                          values.variant,
                          values.keys.draw,
                          id / job_.frames_per_view() % job_.view_count(),
                          set.name,
                          set.split.empty() ? split_of_variant(job_, values.variant) : set.split,
                          state_->text.of(values.values),
                          job_.compiled->noise_key.value_or(values.keys.noise()),
                          {},
                          values.keys.rig_camera,
                          values.keys.index}};
    if (job_.time) {
        FrameDescription& frame = planned.frame;
        frame.step = step;
        frame.seconds = job_.time->seconds_of(step);
        frame.clip_key = frame.noise_key;
        frame.noise_key = noise_of_step(frame.clip_key, step);
        planned.camera_path = [&job = job_, own = values.camera_values()](
                                  const SceneMeasure& at_start) { return own.path(job, at_start); };
        return planned;
    }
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

PlannedFrame Planner::plan(std::uint64_t id, std::int64_t step) {
    PlannedFrame planned = plan_view(id, step);
    try {
        planned.scene = state_->sampler.scene(state_->frame);
    } catch (const InputError& error) {
        planned.error = error.what();
    }
    return planned;
}

}  // namespace raymill
