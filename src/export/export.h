// A finished dataset in another tool's layout. docs/exports.md describes each.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace raymill {

struct ExportOptions {
    std::filesystem::path dataset, output;
    std::string format;
    std::string color = "color";  // the layer to take
    std::string background;       // "white", "black" or "R,G,B"; empty for the job's own
    std::string masks;  // "instance", "alpha" or "none"; empty for the first if it is there
    std::string train = "train";  // the split that gets this name
    std::optional<std::string> variants;
    bool copies = false;
    bool allows_missing = false;
};

struct ExportSummary {
    std::uint64_t frames = 0;
    std::uint64_t failed = 0;  // in the dataset, and so left out
};

std::vector<std::string> export_format_names();

// The output is whole or, if this throws, as it was. Warnings go to standard error.
ExportSummary export_dataset(const ExportOptions& options);

}  // namespace raymill
