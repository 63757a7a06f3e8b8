#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// Turns the paths that people write in a list into the entries that name those files. Any thread
// may use it.
class ListedPaths {
  public:
    // `extensions` are those that the listed files usually have, in lower case.
    explicit ListedPaths(const std::filesystem::path& root,
                         std::vector<std::string> extensions = {});

    // Removes the root and any "./" from the start of a path.
    std::string_view below_root(std::string_view path) const;

    // Removes the quotes round a path and turns its backslashes into slashes, unless a file has
    // exactly that name. The result is a view of `path` or of `buffer`.
    std::string_view respell(std::string_view path, std::string& buffer) const;

    // Returns a path's entry: respelled, and relative to the root if it lies below it.
    std::string entry(std::string_view path) const;

    bool exists(std::string_view path) const;
    bool has_extension(std::string_view path) const;

    // Returns true for text such as "path", which has no dot or slash and names no file.
    bool is_heading(std::string_view text) const;

  private:
    bool exists_as_written(std::string_view path, std::size_t first_odd_character) const;

    std::string root_;  // absolute, with a slash at its end
    std::vector<std::string> extensions_;
    mutable std::mutex mutex_;
    // Records for each folder whether any name in it has a quote or a backslash.
    mutable std::map<std::string, bool, std::less<>> has_odd_names_;
};

// Returns the extension of a path's last component in lower case, or an empty string.
std::string extension_of(std::string_view path);

}  // namespace raymill
