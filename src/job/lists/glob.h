#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace raymill {

// `*`, `?` and `[...]` match within a name, and `**` any number of folders. Hidden names match
// only a pattern that starts with their dot, and `**` follows no link.
class Glob {
  public:
    Glob(const std::filesystem::path& root, const std::string& pattern);

    // Where the pattern's fixed part leads.
    const std::filesystem::path& folder() const { return folder_; }

    // The files below that, sorted by their bytes. Throws an InputError if a folder cannot be read.
    std::vector<std::string> find() const;

  private:
    void search(const std::string& below, std::size_t part, std::vector<std::string>& found) const;

    std::filesystem::path folder_;
    std::vector<std::string> parts_;  // after the fixed ones
};

}  // namespace raymill
