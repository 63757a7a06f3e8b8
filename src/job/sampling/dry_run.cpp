#include "job/sampling/dry_run.h"

#include <set>

#include "base/error.h"
#include "job/sampling/scene_sampler.h"

namespace raymill {
namespace {

// The examples of a parameter share this many readings of an object, a material or a light.
constexpr std::size_t kDryRunBudget = 10'000;

bool is_written(const Json& document, const KeyPath& path) {
    const Json* value = &document;
    for (const std::string& key : path) {
        if (value->is_array()) return true;
        if (!value->contains(key)) return false;
        value = &(*value)[key];
    }
    return !value->is_null();
}

void require_effect(const CompiledJob& compiled, const Parameter& parameter,
                    const KeyAssignment& assignment) {
    KeyPath path = {"scene"};
    path.insert(path.end(), assignment.path.begin(), assignment.path.end());
    const Sources& sources = compiled.document.sources;
    std::vector<KeyPath> sets = sources.overrides_within(path);
    for (const std::string& rival : rivals_of(assignment.path)) {
        path.back() = rival;
        for (const KeyPath& set : sources.overrides_within(path)) {
            if (set.size() >= path.size()) sets.push_back(set);
        }
    }
    for (const KeyPath& set : sets) {
        if (is_written(compiled.document.json, set))
            sources.fail(
                set, "has no effect, because the parameter " + brief(parameter.name) + " sets it" +
                         (parameter.entries && assignment.path.size() > parameter.path.size()
                              ? ", through one of its entries"
                              : ""));
    }
    const auto ignores = [&](const ViewSampler& sampler) {
        return sampler.ignores(assignment.path[1]);
    };
    if (parameter.is_of_camera() && assignment.path.size() > 1 &&
        std::all_of(compiled.samplers.begin(), compiled.samplers.end(), ignores)) {
        throw InputError(parameter.where +
                         ": has no effect, because every view set has its own; give the set a "
                         "distribution instead");
    }
}

void try_cameras(const Job& job, CameraValues values, bool all_listed) {
    for (values.view_set = 0; values.view_set < job.view_sets.size(); ++values.view_set) {
        const bool all = all_listed && job.compiled->samplers[values.view_set].lists_cameras();
        const ViewSet& set = job.view_sets[values.view_set];
        const std::uint64_t count = all ? set.count : std::max<std::size_t>(set.rig.size(), 1);
        for (std::uint64_t view = 0; view < count; ++view) {
            values.keys.go_to_view(set, view);
            // A motion that cannot be is found in its first step.
            job.time ? values.path(job, {})(job.time->seconds_of(job.time->steps > 1 ? 1 : 0), {})
                     : values.camera(job, {});
        }
    }
}

void require_effect(const CompiledJob& compiled, const Parameter& parameter,
                    const ParameterValue& value) {
    for (const KeyAssignment& assignment : assignments_of(parameter, parameter.json_of(value)))
        require_effect(compiled, parameter, assignment);
}

}  // namespace

SceneDescription dry_run(const Job& job) {
    const CompiledJob& compiled = *job.compiled;
    FrameValues frame(job);
    frame.go_to(0, 0);
    SceneSampler sampler(job);
    const std::shared_ptr<const SceneDescription> first_scene = sampler.scene(frame);
    try_cameras(job, frame.camera_values(), true);

    std::size_t scene_size = 4;
    for (const Json& section : compiled.checked["scene"]) scene_size += section.size();
    const std::size_t most = kDryRunBudget / scene_size;

    std::set<const EntryList*> tried;  // the members of a pattern share their entries
    for (std::size_t i = 0; i < compiled.parameters.size(); ++i) {
        const Parameter& parameter = compiled.parameters[i];
        if (parameter.is_count) continue;
        const ParameterValue first = frame.values[i];
        require_effect(compiled, parameter, first);
        if (!tried.insert(parameter.entries.get()).second) continue;

        for (std::size_t k = 0; k < std::min(parameter.examples.size(), most + 1); ++k) {
            frame.values[i].entry = parameter.examples[k];
            require_effect(compiled, parameter, frame.values[i]);
            try {
                if (parameter.is_of_camera()) {
                    try_cameras(job, frame.camera_values(), false);
                } else {
                    sampler.scene(frame);
                }
            } catch (const InputError& error) {
                throw InputError(std::string(error.what()) + " (in entry " +
                                 std::to_string(parameter.examples[k] + 1) + " of its list)");
            }
        }
        frame.values[i] = first;
    }
    return *first_scene;
}

}  // namespace raymill
