#include "job/job.h"

#include <fmt/core.h>

#include <charconv>

#include "job/format/categories.h"
#include "job/format/grammar.h"
#include "job/format/ineffective_settings.h"
#include "job/format/read_render.h"
#include "job/sampling/compiled_job.h"
#include "job/sampling/dry_run.h"
#include "job/sampling/place_keys.h"
#include "job/sampling/read_parameters.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

constexpr std::size_t kMostObjectsInPng = 65535;

void check_limits(const JobNode& root, const Job& job) {
    double variants = static_cast<double>(job.draws);
    for (const Axis& axis : job.axes) variants *= static_cast<double>(axis.size);
    if (variants * static_cast<double>(job.frames_per_variant()) > kMaxFrames) {
        root[job.draws > 1 ? "draws" : (job.time ? "time" : "parameters")].fail(fmt::format(
            "with {}{} views of {:.0f} variants, the job has more than the limit of {} frames",
            job.time ? fmt::format("{} steps of ", job.frames_per_view()) : "", job.view_count(),
            variants, kMaxFrames));
    }
    const auto is_mask = [](const Output& output) { return output.key() == "instance.png"; };
    if (root["scene"]["objects"].json().size() > kMostObjectsInPng &&
        std::any_of(job.outputs.begin(), job.outputs.end(), is_mask))
        root["outputs"]["instance"].fail(
            fmt::format(R"(a PNG can tell only {} objects apart; use "exr")", kMostObjectsInPng));
}

std::uint64_t read_noise_key(const JobNode& node, const Job& job) {
    if (job.frame_count() > 1)
        node.fail("is for a job of one frame, since no two frames may share noise; remove it");
    const std::string text = node.text();
    std::uint64_t key = 0;
    if (text.size() != 16 ||
        std::from_chars(text.data(), text.data() + 16, key, 16).ptr != text.data() + 16)
        node.fail("must be 16 hexadecimal digits");
    return key;
}

std::map<std::string, double> read_splits(const JobNode& node) {
    auto weights = node.json().get<std::map<std::string, double>>();
    if (weights.contains("")) node.fail("a split needs a name");
    std::erase_if(weights, [](const auto& split) { return split.second == 0; });
    if (weights.empty()) node.fail(R"(needs a share above 0, as in {"train": 0.9, "val": 0.1})");
    return weights;
}

// The grammar has no default for a view set's split, because that depends on the job's splits.
Json checked_job(const JobDocument& document) {
    Json job = check(job_rule(), document.json, {}, document.sources);
    if (job.contains("splits") || !job.contains("views")) return job;
    Json& views = job["views"];
    for (std::size_t i = 0; i < (views.is_array() ? views.size() : 1); ++i)
        (views.is_array() ? views[i] : views).emplace("split", kDefaultSplit);
    return job;
}

}  // namespace

std::uint64_t Job::view_count() const {
    std::uint64_t count = 0;
    for (const ViewSet& set : view_sets) count += set.count;
    return count;
}

std::uint64_t Job::variants_per_draw() const {
    std::uint64_t count = 1;
    for (const Axis& axis : axes) count *= axis.size;
    return count;
}

std::vector<std::string> Job::axis_names() const {
    std::vector<std::string> names(axes.size());
    std::ranges::transform(axes, names.begin(), &Axis::name);
    return names;
}

std::uint64_t Job::stride_of(std::size_t axis) const {
    std::uint64_t stride = frames_per_variant();
    while (++axis < axes.size()) stride *= axes[axis].size;
    return stride;
}

StoredSettings settings_of_stored_job(const Json& stored) {
    Sources sources;
    sources.add_file({}, "job");
    // Release 0.2 accepted a few seeds beyond the limit, and those datasets must still open.
    Json without_seed = stored;
    if (stored.is_object()) without_seed.erase("seed");
    const Json checked = check(job_rule(), without_seed, {}, sources);
    const JobNode root(checked, {}, sources);
    const RenderSettings render = read_render(root["render"]);
    return {render, read_outputs(root, render), read_time(root)};
}

Job load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides,
             const FileLists& kept) {
    return compile_job(assemble_job(file, overrides), kept);
}

Job compile_job(JobDocument document, const FileLists& kept) {
    const auto compiled = std::make_shared<CompiledJob>();
    compiled->document = std::move(document);
    compiled->checked = checked_job(compiled->document);
    const JobNode root = compiled->root();

    Job job;
    job.compiled = compiled;
    job.resolved = compiled->checked.dump(-1, ' ', false, Json::error_handler_t::replace);
    compiled->groups = expand_object_groups(root, compiled->document);
    if (!compiled->groups.empty()) compiled->checked = checked_job(compiled->document);
    if (root.has("splits")) job.splits = read_splits(root["splits"]);
    job.seed = root["seed"].integer();
    job.draws = root["draws"].integer();
    if (root.has("frames_per_tar")) job.frames_per_tar = root["frames_per_tar"].integer();
    job.time = read_time(root);
    job.render = read_render(root["render"]);
    job.outputs = read_outputs(root, job.render);
    compiled->parameters = read_parameters(*compiled, kept, job);
    refuse_steps_of_placed_objects(*compiled);
    compiled->may_place = may_place_objects(*compiled);

    compiled->samplers = read_views(root, compiled->groups, job);
    for (const ViewSampler& sampler : compiled->samplers) job.view_sets.push_back(sampler.set());
    compiled->has_step_values =
        std::ranges::any_of(compiled->samplers, &ViewSampler::differs_by_step) ||
        std::ranges::any_of(compiled->parameters,
                            [](const Parameter& each) { return each.per.step; });
    job.categories = read_categories(*compiled);
    for (const auto& [id, name] : job.categories) compiled->category_ids[name] = id;
    check_limits(root, job);
    if (root.has("noise_key")) compiled->noise_key = read_noise_key(root["noise_key"], job);

    job.scene = frozen(dry_run(job));
    job.has_varying_files = has_varying_files(job.scene);
    compiled->document.sources.files_are_checked = true;
    job.warnings = find_ineffective_settings(job);
    return job;
}

}  // namespace raymill
