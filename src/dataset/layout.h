// Where things are in a dataset's folder. docs/outputs.md shows the whole.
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

// All that it takes to find a dataset's files.
struct Layout {
    std::uint64_t frames = 0;
    std::vector<Output> outputs;
    FrameOrder order;
    std::uint64_t frames_per_tar = 0;  // places in a row; 0 for loose files

    static Layout of(const Job& job);

    bool is_packed() const { return frames_per_tar > 0; }
    std::uint64_t tar_of(std::uint64_t id) const {
        return order.schedule_index_of(id) / frames_per_tar;
    }
};

// Relative to the dataset: "tars/000/000012.tar".
std::string tar_path(std::uint64_t tar);

// Within a tar: "000012345.color.exr".
std::string member_name(std::uint64_t id, std::string_view suffix);

// Relative to the dataset: "color/000/012/000012345.exr".
std::string frame_path(std::uint64_t id, const Output& output);

// "manifest.jsonl", "manifest.1.jsonl" and so on.
std::string manifest_name(std::uint64_t part);
std::vector<std::string> manifest_names(std::uint64_t frame_count);

// A name for this process that no other has. It starts with the time, so later ones sort later.
std::string new_worker_id();

// A hidden name beside `final`, that only `worker` uses.
std::filesystem::path temporary_path(const std::filesystem::path& final, const std::string& worker);

struct Temporary {
    std::string final_name, worker;
};

// Nothing for any other name.
std::optional<Temporary> parse_temporary(const std::string& name);

}  // namespace raymill
