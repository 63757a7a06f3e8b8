// A frame's line in the manifest. docs/outputs.md describes each field.
#pragma once

#include <map>

#include "job/job.h"

namespace raymill {

struct FileRecord {
    Output output;
    std::string path;  // relative to the dataset
    std::uint64_t bytes = 0;
    std::uint64_t hash = 0;
};

struct WorkerRecord {
    int rank = 0;
    std::string host;
    std::string device;
    std::string model;
};

struct SceneRecord {
    std::vector<Affine> object_to_world;          // for each object of the job's scene
    std::map<std::string, std::uint64_t> inputs;  // hashes, by the file's name in the job
    std::vector<std::string> warnings;
};

// JSON on one line.
std::string frame_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene,
                         const std::vector<FileRecord>& files, const WorkerRecord& worker);

std::string failure_record(const Job& job, const FrameDescription& frame, const std::string& error,
                           const WorkerRecord& worker);

}  // namespace raymill
