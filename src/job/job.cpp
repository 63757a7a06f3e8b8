#include "job/job.h"

#include <fmt/core.h>

#include <set>

#include "base/file.h"
#include "job/document.h"
#include "job/grammar.h"
#include "job/read_axis.h"
#include "job/read_scene.h"
#include "job/read_views.h"

namespace raymill {
namespace {

constexpr std::uint64_t kMaxFrames = 4'000'000'000;

RenderSettings read_render(const JobNode& node) {
    const auto count = [&](const char* key) {
        return static_cast<std::uint32_t>(node[key].integer());
    };
    RenderSettings render{count("width"), count("height"), count("spp"), count("bounces"), {}};
    if (node.has("clamp")) render.clamp = node["clamp"].number();
    render.filter =
        node["filter"].choice<RenderSettings::Filter>({"box", "gaussian", "blackman_harris"});
    render.tone_curve = node["tone_curve"].choice<RenderSettings::Curve>(
        {"srgb", "reinhard", "aces", "pbr_neutral"});
    render.exposure = node["exposure"].number();
    return render;
}

std::vector<std::string> distinct_names(const JobNode& list) {
    std::vector<std::string> names;
    std::set<std::string> seen;
    for (const JobNode& entry : list.entries()) {
        if (!seen.insert(entry.text()).second) entry.fail(brief(entry.json()) + " is listed twice");
        names.push_back(entry.text());
    }
    return names;
}

std::vector<Output> read_outputs(const JobNode& node) {
    std::vector<Output> outputs;
    for (const JobNode& pass : node.entries()) {
        for (const std::string& format : distinct_names(pass)) {
            outputs.push_back({pass.key(), format == "exr" ? FileFormat::exr : FileFormat::png});
        }
    }
    return outputs;
}

std::vector<std::string> read_categories(const JobNode& job) {
    const bool fixed = job.has("categories");
    std::vector<std::string> names;
    if (fixed) names = distinct_names(job["categories"]);
    std::set<std::string> known(names.begin(), names.end());
    for (const JobNode& object : job["scene"]["objects"].entries()) {
        if (!object.has("category")) continue;
        const JobNode category = object["category"];
        if (known.insert(category.text()).second && fixed) {
            category.fail(brief(category.json()) + " is not among the job's categories" +
                          suggestion(category.text(), names));
        }
    }
    return fixed ? names : std::vector<std::string>(known.begin(), known.end());
}

}  // namespace

std::uint64_t Job::view_count() const {
    std::uint64_t count = 0;
    for (const ViewSet& set : view_sets) count += set.count;
    return count;
}

Job load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
    const JobDocument document = assemble_job(file, overrides);
    const Json checked = check(job_rule(), document.json, {}, document.sources);
    const JobNode root(checked, {}, document.sources);

    Job job;
    job.resolved = checked.dump(-1, ' ', false, Json::error_handler_t::replace);
    job.axis = read_axis(root);
    job.scene = read_scene(root["scene"], job.axis);
    job.render = read_render(root["render"]);
    job.view_sets = read_views(root, job.render);
    job.outputs = read_outputs(root["outputs"]);
    job.categories = read_categories(root);
    job.seed = root["seed"].integer();
    job.draws = root["draws"].integer();
    if (job.view_count() > kMaxFrames / job.draws / job.variants_per_draw()) {
        root["draws"].fail(
            fmt::format("with {} views, the job has more than the limit of {} frames",
                        job.view_count(), kMaxFrames));
    }
    return job;
}

std::string file_of_frame(const Job& job, std::uint64_t id) {
    return job.axis ? job.axis->files[id / job.view_count() % job.variants_per_draw()] : "";
}

FrameDescription describe_frame(const Job& job, std::uint64_t id, const SubjectRadius& radius) {
    FrameDescription frame;
    frame.id = id;
    frame.variant = id / job.view_count();
    frame.draw = frame.variant / job.variants_per_draw();
    frame.file = file_of_frame(job, id);
    frame.view = id % job.view_count();

    std::uint64_t index = frame.view;
    const ViewSet* set = job.view_sets.data();
    for (; index >= set->count; ++set) index -= set->count;
    frame.view_set = set->name;
    frame.split = set->split;
    frame.camera = set->camera(index, radius);
    // Keyed on names and not on the id, so that a frame keeps its noise when the job grows.
    frame.noise_key =
        hash_bytes(fmt::format("noise {} {} {}", frame.draw, index, set->name), job.seed);
    if (job.axis) frame.noise_key = hash_bytes(frame.file, frame.noise_key);
    return frame;
}

SceneDescription scene_with(const Job& job, const std::string& file) {
    SceneDescription scene = job.scene;
    if (!job.axis) return scene;
    const auto object =
        std::find_if(scene.objects.begin(), scene.objects.end(),
                     [&](const auto& each) { return each.name == job.axis->object; });
    if (file.empty()) {
        scene.objects.erase(object);
    } else {
        object->file = InputFile{job.axis->folder / file, file, job.axis->parameter, file};
    }
    return scene;
}

}  // namespace raymill
