// A frame's line in the manifest. docs/outputs.md describes each field.
#pragma once

#include <map>

#include "dataset/write/object_stats.h"
#include "job/sampling/planner.h"

namespace raymill {

struct FileRecord {
    Output output;
    std::string path;  // relative to the dataset
    std::uint64_t bytes = 0;
    std::uint64_t hash = 0;
    std::string contents;  // while it waits for its turn in a tar
};

struct WorkerRecord {
    int rank = 0;
    std::string host;
    std::string device;
    std::string model;
    double seconds = 0;    // since that device finished the frame before
    std::string denoiser;  // "cuda" or "cpu"; empty if the job does not denoise
};

struct PartLabel {
    std::string name;
    std::optional<std::string> category;
};

struct ObjectRecord {
    std::shared_ptr<const ObjectDescription> description;
    Affine to_world;
    std::shared_ptr<const std::vector<PartLabel>> parts;  // null for a mesh that is all one part
};

// A file that dataset.json has no hash of: a parameter names it, or frame 0 does not show it.
struct ListedInput {
    std::string name;
    std::uint64_t role = 0;  // a hash of the name and of what the file is for
    std::uint64_t hash = 0;
    std::string pinned_key;  // the job's key for the file, if the job itself names it
};

struct SceneInputs {
    std::map<std::string, std::uint64_t> hashes;  // by the file's name in the job
    std::vector<ListedInput> listed;
};

// What the manifest says of a frame's scene. It keeps no mesh or texture alive.
struct SceneRecord {
    std::vector<ObjectRecord> objects;
    std::shared_ptr<const SceneInputs> files = std::make_shared<SceneInputs>();
    std::vector<std::string> warnings;
};

// What only rendering can tell.
struct ImageRecord {
    std::vector<FileRecord> files;
    ObjectStatsById object_stats;
    std::vector<std::string> warnings;
    std::vector<AmodalStats> amodal_stats;  // for each object, if the job has amodal masks
    std::optional<PartStats> part_stats;    // if the job has the part pass
};

// Returns a warning if the frame shows none of its objects.
std::optional<std::string> empty_frame_warning(const SceneRecord& scene,
                                               const ObjectStatsById& stats);

// Each gives JSON on one line.
std::string frame_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene,
                         const ImageRecord& images, const WorkerRecord& worker);

std::string failure_record(const Job& job, const FrameDescription& frame, const std::string& error,
                           const std::optional<WorkerRecord>& worker);

// Leaves out what needs the assets or the pictures.
std::string plan_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene);

}  // namespace raymill
