// Exports a finished dataset in another tool's layout. docs/exports.md describes each format.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "loader/file_loader.h"

namespace raymill {

struct ExportOptions {
    std::filesystem::path dataset, output;
    std::string format;
    std::string color = "color";  // the layer to export as colour
    std::string background;       // "white", "black" or "R,G,B"; empty for the job's own
    // One of "instance", "alpha" and "none". Empty means "instance" if the dataset has that pass.
    std::string masks;
    std::string train = "train";  // the split to export as "train"
    std::optional<std::string> variants;
    bool copies = false;
    bool allows_missing = false;

    // An object with fewer visible pixels, or a smaller visible share, gets no annotation.
    std::uint64_t least_area = 0;
    double least_visibility = 0;

    std::filesystem::path assets;  // where the meshes are now; empty if they have not moved
    LoadOptions loading;
    std::function<LoadedFile(const LoadRequest&)> load = load_file;  // Any thread may call it.
};

struct ExportSummary {
    std::uint64_t frames = 0;
    std::uint64_t failed = 0;  // Number of frames that were left out because they failed to render.
};

std::vector<std::string> export_format_names();

// The export is all or nothing: if this throws, the output folder is unchanged. Warnings go to
// standard error.
ExportSummary export_dataset(const ExportOptions& options);

}  // namespace raymill
