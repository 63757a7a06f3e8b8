// A job, and the pure function from a frame's id to all that defines the frame.
#pragma once

#include <functional>

#include "job/description.h"

namespace raymill {

enum class FileFormat { exr, png };

struct Output {
    std::string pass;
    FileFormat format = FileFormat::exr;

    std::string extension() const { return format == FileFormat::exr ? "exr" : "png"; }
};

// How far from a point the farthest vertex of the scene's subject is.
using SubjectRadius = std::function<double(Double3 center)>;

struct ViewSet {
    std::string name;
    std::string split;
    std::uint64_t count = 0;
    std::function<CameraDescription(std::uint64_t index, const SubjectRadius&)> camera;
};

// A parameter that runs one object through a list of mesh files.
struct FileAxis {
    std::string parameter;
    std::string object;
    std::filesystem::path folder;
    std::vector<std::string> files;  // below the folder; sorted
};

struct Job {
    std::string resolved;  // JSON, with the scene inside it and every default filled in
    SceneDescription scene;
    std::optional<FileAxis> axis;
    std::vector<ViewSet> view_sets;
    RenderSettings render;
    std::vector<Output> outputs;
    std::vector<std::string> categories;  // the one with id 1 first
    std::uint64_t seed = 0;
    std::uint64_t draws = 1;

    std::uint64_t view_count() const;
    std::uint64_t variants_per_draw() const { return axis ? axis->files.size() : 1; }
    std::uint64_t frame_count() const { return draws * variants_per_draw() * view_count(); }
};

// `file` is a job, a scene, a mesh or a folder of meshes, and each override is PATH=VALUE. Throws
// an InputError that names the file and the key.
Job load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

struct FrameDescription {
    std::uint64_t id = 0;
    std::uint64_t variant = 0;
    std::uint64_t draw = 0;
    std::uint64_t view = 0;  // counted across all view sets
    std::string view_set;
    std::string split;
    CameraDescription camera;
    std::string file;  // of the job's axis, if it has one
    std::uint64_t noise_key = 0;
};

// The frame's file of the job's axis; "" if there is no axis.
std::string file_of_frame(const Job& job, std::uint64_t id);

// `radius` is for views that fit their subject. Without it, that is taken to be a unit sphere.
FrameDescription describe_frame(const Job& job, std::uint64_t id, const SubjectRadius& radius = {});

// The scene with this file of its axis, or for "" without the object that the axis varies.
SceneDescription scene_with(const Job& job, const std::string& file);

}  // namespace raymill
