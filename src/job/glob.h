#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace raymill {

struct GlobMatches {
    std::filesystem::path folder;    // where the pattern's fixed part leads
    std::vector<std::string> files;  // below that, sorted by their bytes
};

// `*`, `?` and `[...]` match within a name, and `**` any number of folders. Hidden names match
// only a pattern that starts with their dot, and `**` follows no link. Throws an InputError if a
// folder cannot be read.
GlobMatches glob(const std::filesystem::path& root, const std::string& pattern);

}  // namespace raymill
