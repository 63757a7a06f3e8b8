// Reads and writes dataset.json, the header that identifies the job in a dataset's folder.
#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>

#include "dataset/layout.h"

namespace raymill {

constexpr int kDatasetVersion = 1;

// Maps the job's key for each input file, such as "scene.environment.file", to the file's hash.
using InputHashes = std::map<std::string, std::uint64_t>;

// Two runs give the same bytes for a frame only if their renderer versions are equal.
struct RendererVersion {
    std::string model;  // "CPU", or the GPU's model name
    std::string build;

    bool is_earlier_release() const {
        return build == "0.1.0" || build == "0.2.0" || build == "0.3.0";
    }
    bool operator==(const RendererVersion&) const = default;
};

struct Opening {
    InputHashes inputs;
    RendererVersion renderer;
    bool allows_mixed = false;
    std::optional<RendererVersion> of_first_frame;  // This is used if the header names no renderer.
};

// Creates a dataset in `folder`, or checks that the existing dataset has the same job and renderer.
// If the job has more draws than the header, or a mended list, the header is updated. When several
// processes start at once, one creates the header and the others check it. If the folder holds
// something else, this writes nothing and throws an InputError. Returns the renderer that the
// dataset was started with.
RendererVersion open_dataset(const std::filesystem::path& folder, const Job& job,
                             const Opening& opening);

// Reads a dataset's layout from its header alone. Throws an InputError if there is no dataset.
Layout read_layout(const std::filesystem::path& folder);

// Reads the header file at `path`. Throws an InputError, which gives only the cause, if this
// version of raymill cannot read the file.
nlohmann::json read_header(const std::filesystem::path& path);

}  // namespace raymill
