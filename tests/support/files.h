#pragma once

#include <filesystem>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace raymill::test {

// Real assets and reference images, which are not part of the repository.
std::filesystem::path data_folder();

// An empty folder that is removed with all that is in it.
class Scratch {
  public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

    // Makes the folders on the way, and returns the file's path.
    std::filesystem::path write(const std::string& name, std::string_view content) const;

  private:
    std::filesystem::path path_;
};

// The contents of all files below a folder, by their relative paths.
std::map<std::string, std::string> files_below(const std::filesystem::path& folder);

template <class Value>
std::string bytes_of(std::initializer_list<Value> values) {
    return {reinterpret_cast<const char*>(values.begin()), values.size() * sizeof(Value)};
}

// `text` with the first `from`, which must be there, replaced by `to`.
std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace raymill::test
