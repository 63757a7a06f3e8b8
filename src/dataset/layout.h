// Where things are in a dataset's folder. docs/outputs.md shows the whole.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "job/job.h"

namespace raymill {

constexpr std::uint64_t kFramesPerFolder = 1000;
constexpr std::uint64_t kFramesPerManifest = 1'000'000;
constexpr const char* kHeaderFile = "dataset.json";
constexpr const char* kJournalFolder = "journals";
constexpr const char* kListFolder = "lists";

// Relative to the dataset: "color/000/012/000012345.exr".
std::string frame_path(std::uint64_t id, const Output& output);

// "manifest.jsonl", "manifest.1.jsonl" and so on.
std::string manifest_name(std::uint64_t part);
std::vector<std::string> manifest_names(std::uint64_t frame_count);

// A name for this process that no other has. It starts with the time, so later ones sort later.
std::string new_worker_id();

// A hidden name beside `final`, that only `worker` uses.
std::filesystem::path temporary_path(const std::filesystem::path& final, const std::string& worker);

// The name that a temporary file was going to get; empty for any other file.
std::string final_name_of(const std::string& name);

}  // namespace raymill
