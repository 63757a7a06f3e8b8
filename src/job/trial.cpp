#include "job/trial.h"

#include "base/error.h"
#include "job/recipe.h"

namespace raymill {
namespace {

// The examples of a parameter share this many readings of an object, a material or a light.
constexpr std::size_t kTrialBudget = 10'000;

bool is_written(const Json& document, const KeyPath& path) {
    const Json* value = &document;
    for (const std::string& key : path) {
        if (value->is_array()) return true;
        if (!value->contains(key)) return false;
        value = &(*value)[key];
    }
    return !value->is_null();
}

void require_effect(const Recipe& recipe, const Parameter& parameter,
                    const Assignment& assignment) {
    KeyPath path = {"scene"};
    path.insert(path.end(), assignment.path.begin(), assignment.path.end());
    const Sources& sources = recipe.document.sources;
    std::vector<KeyPath> sets = sources.overrides_within(path);
    for (const std::string& rival : rivals_of(assignment.path)) {
        path.back() = rival;
        for (const KeyPath& set : sources.overrides_within(path)) {
            if (set.size() >= path.size()) sets.push_back(set);
        }
    }
    for (const KeyPath& set : sets) {
        if (is_written(recipe.document.json, set))
            sources.fail(
                set, "has no effect, because the parameter " + brief(parameter.name) + " sets it");
    }
    const auto ignores = [&](const ViewSampler& sampler) {
        return sampler.ignores(assignment.path[1]);
    };
    if (parameter.is_of_camera() && assignment.path.size() > 1 &&
        std::all_of(recipe.samplers.begin(), recipe.samplers.end(), ignores)) {
        throw InputError(parameter.where +
                         ": has no effect, because every view set has its own; give the set a "
                         "distribution instead");
    }
}

void try_cameras(const Job& job, FrameValues frame, bool all_listed) {
    for (frame.view_set = 0; frame.view_set < job.view_sets.size(); ++frame.view_set) {
        const bool all = all_listed && job.recipe->samplers[frame.view_set].lists_cameras();
        for (frame.keys.index = 0;
             frame.keys.index < (all ? job.view_sets[frame.view_set].count : 1); ++frame.keys.index)
            frame.camera({});
    }
}

}  // namespace

void try_out(const Job& job) {
    const Recipe& recipe = *job.recipe;
    FrameValues first(job);
    first.go_to(0);
    try_cameras(job, first, true);

    std::size_t scene_size = 4;
    for (const Json& section : recipe.checked["scene"]) scene_size += section.size();
    const std::size_t most = kTrialBudget / scene_size;
    for (std::size_t i = 0; i < recipe.parameters.size(); ++i) {
        const Parameter& parameter = recipe.parameters[i];
        for (const Assignment& assignment : assignments_of(parameter, first.values[i]))
            require_effect(recipe, parameter, assignment);
        // The members of a pattern share their entries.
        if (i > 0 &&
            std::any_of(recipe.parameters.begin(), recipe.parameters.begin() + static_cast<long>(i),
                        [&](const Parameter& other) { return other.entries == parameter.entries; }))
            continue;
        FrameValues frame = first;
        for (std::size_t k = 0; k < std::min(parameter.examples.size(), most + 1); ++k) {
            frame.values[i] = parameter.entries->value(parameter.examples[k]);
            for (const Assignment& assignment : assignments_of(parameter, frame.values[i]))
                require_effect(recipe, parameter, assignment);
            try {
                if (parameter.is_of_camera()) {
                    try_cameras(job, frame, false);
                } else {
                    frame.scene();
                }
            } catch (const InputError& error) {
                throw InputError(std::string(error.what()) + " (in entry " +
                                 std::to_string(parameter.examples[k] + 1) + " of its list)");
            }
        }
    }
}

}  // namespace raymill
