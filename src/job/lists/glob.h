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

    // Returns the folder that the pattern's leading components without wildcards name.
    const std::filesystem::path& folder() const { return folder_; }

    // Returns the matching files below folder(), sorted bytewise. Throws an InputError if a folder
    // cannot be read.
    std::vector<std::string> find() const;

  private:
    void search(const std::string& below, std::size_t part, std::vector<std::string>& found) const;

    std::filesystem::path folder_;
    std::vector<std::string> parts_;  // The pattern's components after folder_.
};

}  // namespace raymill
