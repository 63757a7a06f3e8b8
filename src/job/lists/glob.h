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

    // All paths are relative to folder(), and sorted bytewise.
    struct Matches {
        std::vector<std::string> files, folders;
        std::vector<std::string> in_other_case;  // files that would match but for their letter case
        std::vector<std::string> links;          // links to folders, which `**` did not follow
    };

    // Throws an InputError if a folder cannot be read.
    Matches find() const;

  private:
    void search(const std::string& below, std::size_t part, Matches& found) const;

    std::filesystem::path folder_;
    std::vector<std::string> parts_;  // The pattern's components after folder_.
};

}  // namespace raymill
