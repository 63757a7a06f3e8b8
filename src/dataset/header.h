// dataset.json, which says what job a folder holds.
#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>

#include "dataset/layout.h"

namespace raymill {

constexpr int kDatasetVersion = 1;

// Hashes of the input files, by the job's key for each: "scene.environment.file".
using InputHashes = std::map<std::string, std::uint64_t>;

// Two of these give the same bytes for a frame only if they are equal.
struct RendererVersion {
    std::string model;  // "CPU", or the GPU's
    std::string build;

    bool operator==(const RendererVersion&) const = default;
};

struct Opening {
    InputHashes inputs;
    RendererVersion renderer;
    bool allows_mixed = false;
    std::optional<RendererVersion> of_first_frame;  // for a header that names none
};

// Starts a dataset in `folder`, or checks that the one there is of the same job and renderer, and
// records more draws if the job has them. Of several processes that start at once, one wins and the
// rest check. Throws an InputError, having written nothing, if the folder holds something else.
void open_dataset(const std::filesystem::path& folder, const Job& job, const Opening& opening);

// From the header alone. Throws an InputError if there is no dataset.
Layout read_layout(const std::filesystem::path& folder);

// Of the file itself. Throws an InputError, with the cause alone, unless this version can read it.
nlohmann::json read_header(const std::filesystem::path& path);

}  // namespace raymill
