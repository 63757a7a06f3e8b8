#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "job/key_path.h"

namespace raymill {

// Where each part of a job came from: the job file, a scene file or a --set. That decides what an
// error names, and what a relative path is relative to.
class Sources {
  public:
    // Later additions take precedence.
    void add_file(KeyPath at, const std::filesystem::path& file);
    void add_override(KeyPath at);

    // `scene.json: objects.floor.scale`.
    std::string locate(const KeyPath& path) const;

    std::filesystem::path folder_for(const KeyPath& path) const;
    bool is_override(const KeyPath& path) const { return source_of(path).file.empty(); }

    [[noreturn]] void fail(const KeyPath& path, const std::string& cause) const;

  private:
    struct Source {
        KeyPath at;
        std::filesystem::path file;  // empty for an override
    };

    const Source& source_of(const KeyPath& path) const;

    std::vector<Source> sources_;
};

}  // namespace raymill
