// The paths within a dataset's folder. docs/outputs.md shows the complete layout.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "job/job.h"
#include "schedule/frame_set.h"

namespace raymill {

constexpr std::uint64_t kFramesPerFolder = 1000;
constexpr std::uint64_t kFramesPerManifest = 1'000'000;
constexpr const char* kHeaderFile = "dataset.json";
constexpr const char* kJournalFolder = "journals";
constexpr const char* kListFolder = "lists";
constexpr const char* kTarFolder = "tars";
constexpr const char* kSharingToken = "shared";  // It exists only as a temporary.

// Everything that is needed to locate a dataset's files.
struct Layout {
    std::uint64_t frames = 0;
    std::vector<Output> outputs;
    FrameOrder order;
    // A tar holds this many consecutive schedule indices. 0 means that files are not packed.
    std::uint64_t frames_per_tar = 0;
    std::uint64_t frames_per_clip = 1;  // Only the layout of a job has this, and not a stored one.

    static Layout of(const Job& job);

    bool is_packed() const { return frames_per_tar > 0; }
    std::uint64_t tar_of(std::uint64_t id) const {
        return order.schedule_index_of(id) / frames_per_tar;
    }
};

// Returns a path relative to the dataset, such as "tars/000/000012.tar".
std::string tar_path(std::uint64_t tar);

// Returns the name of a tar member, such as "000012345.color.exr".
std::string member_name(std::uint64_t id, std::string_view suffix);

// Returns a path relative to the dataset, such as "color/000/012/000012345.exr".
std::string frame_path(std::uint64_t id, const Output& output);

// Returns "manifest.jsonl" for part 0, "manifest.1.jsonl" for part 1, and so on.
std::string manifest_name(std::uint64_t part);
std::vector<std::string> manifest_names(std::uint64_t frame_count);

// Returns a unique name for this process. The name starts with the time, so newer workers sort
// later.
std::string new_worker_id();

// Returns a hidden path beside `final` that only `worker` uses.
std::filesystem::path temporary_path(const std::filesystem::path& final, const std::string& worker);

struct Temporary {
    std::string final_name, worker;
};

// Parses a name that temporary_path made, and returns nullopt for any other name.
std::optional<Temporary> parse_temporary(const std::string& name);

}  // namespace raymill
