// dataset.json, which says what job a folder holds.
#pragma once

#include <filesystem>
#include <map>

#include "job/job.h"

namespace raymill {

constexpr int kDatasetVersion = 1;

// Hashes of the input files, by the job's key for each: "scene.environment.file".
using InputHashes = std::map<std::string, std::uint64_t>;

// Starts a dataset in `folder`, or checks that the one there is of the same job, and records more
// draws if the job has them. Of several processes that start at once, one wins and the rest check.
// Throws an InputError, having written nothing, if the folder holds something else.
void open_dataset(const std::filesystem::path& folder, const Job& job, const InputHashes& inputs,
                  const std::string& worker);

}  // namespace raymill
