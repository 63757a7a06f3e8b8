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

struct ViewSet {
    std::string name;
    std::string split;
    std::uint64_t count = 0;
    std::function<CameraDescription(std::uint64_t index)> camera;
};

struct Job {
    std::string resolved;  // JSON, with the scene inside it and every default filled in
    SceneDescription scene;
    std::vector<ViewSet> view_sets;
    RenderSettings render;
    std::vector<Output> outputs;
    std::vector<std::string> categories;  // the one with id 1 first
    std::uint64_t seed = 0;
    std::uint64_t draws = 1;

    std::uint64_t view_count() const;
    std::uint64_t frame_count() const { return draws * view_count(); }
};

// `file` is a job or a scene, and each override is PATH=VALUE. Throws an InputError that names the
// file and the key.
Job load_job(const std::filesystem::path& file, const std::vector<std::string>& overrides = {});

struct FrameDescription {
    std::uint64_t id = 0;
    std::uint64_t variant = 0;
    std::uint64_t draw = 0;
    std::uint64_t view = 0;  // counted across all view sets
    std::string view_set;
    std::string split;
    CameraDescription camera;
    std::uint64_t noise_key = 0;
};

FrameDescription describe_frame(const Job& job, std::uint64_t id);

}  // namespace raymill
