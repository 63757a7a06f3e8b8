// A job. It is never expanded: job/sampling/planner.h works out any one frame from its id.
#pragma once

#include <functional>

#include "job/lists/entry_list.h"
#include "job/sampling/scene_queries.h"
#include "model/camera.h"
#include "model/clip.h"
#include "model/outputs.h"
#include "model/scene_description.h"

namespace raymill {

// Answers what only a loaded scene can tell. A name may be that of an entry with "count". Each
// function returns nothing for an object that the scene lacks.
struct SceneMeasure {
    // Returns the distance from `center` to the farthest vertex of the named objects. If no names
    // are given, it measures the scene's subject.
    std::function<double(Double3 center, const std::vector<std::string>& objects)> radius;
    std::function<std::optional<Double3>(const std::string& object)> center;
    std::function<std::optional<Affine>(const std::string& object)> object_to_world;

    // Returns null if the scene failed to load.
    std::function<std::unique_ptr<SceneQueries>(const RenderSettings& render)> queries;
};

// Gives a clip's camera at any time. The measure is that of the scene at that time. Throws an
// InputError.
using CameraPath = std::function<CameraDescription(double seconds, const SceneMeasure&)>;

// The names of the categories, by their ids.
using CategoryNames = std::map<std::uint32_t, std::string>;

struct ViewSet {
    std::string name;
    std::string split;             // empty if the job's splits decide
    std::uint64_t count = 0;       // of frames: with a rig, each drawn view gives several
    std::vector<std::string> rig;  // the names of its cameras, sorted; empty without a rig
};

// A parameter with `each`.
struct Axis {
    std::string name;
    std::uint64_t size = 0;
};

struct CompiledJob;
struct JobDocument;

constexpr std::uint64_t kMaxFrames = 4'000'000'000;

struct Job {
    std::string resolved;    // JSON, with the scene inside it and every default filled in
    SceneDescription scene;  // of frame 0, frozen
    std::vector<Axis> axes;  // sorted by name; the last is the fastest
    // The longest axis whose entries name files. Frames are grouped by it.
    std::optional<std::size_t> file_axis;
    std::vector<ViewSet> view_sets;
    std::optional<ClipSettings> time;
    RenderSettings render;
    std::vector<Output> outputs;
    CategoryNames categories;
    std::map<std::string, double> splits;  // each one's weight
    FileLists lists;
    std::map<std::string, std::uint64_t> camera_files;  // hashes, by the job's key for each
    std::vector<std::string> warnings;                  // about settings that have no effect
    std::uint64_t seed = 0;
    std::uint64_t draws = 1;
    std::uint64_t frames_per_tar = 0;  // 0 for loose files

    bool has_varying_files = false;  // a parameter names some file of frame 0

    std::shared_ptr<const CompiledJob> compiled;

    std::uint64_t view_count() const;
    std::uint64_t variants_per_draw() const;
    std::uint64_t frames_per_view() const { return time && !time->only_step ? time->steps : 1; }
    std::uint64_t frames_per_variant() const { return view_count() * frames_per_view(); }
    std::uint64_t frame_count() const { return draws * variants_per_draw() * frames_per_variant(); }
    std::int64_t step_of(std::uint64_t id) const {
        return static_cast<std::int64_t>(time ? time->only_step.value_or(id % time->steps) : 0);
    }

    std::vector<std::string> axis_names() const;

    // Returns how many consecutive ids have the same entry of this axis.
    std::uint64_t stride_of(std::size_t axis) const;
};

// The settings of a job that a dataset has stored. Reading them needs none of the job's files.
struct StoredSettings {
    RenderSettings render;
    std::vector<Output> outputs;
    std::optional<ClipSettings> time;
};
StoredSettings settings_of_stored_job(const nlohmann::json& stored);

// `file` is a job, a scene, a mesh or a folder of meshes, and each override is PATH=VALUE. Opens no
// asset. Throws an InputError that names the file and the key.
Job load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides = {},
             const FileLists& kept = {});
Job compile_job(JobDocument document, const FileLists& kept = {});

}  // namespace raymill
