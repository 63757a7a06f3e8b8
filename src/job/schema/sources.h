#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "job/schema/key_path.h"
#include "model/scene_description.h"

namespace raymill {

// Where each part of a job came from: the job file, a scene file, a --set or a parameter. That
// decides what an error names, and what a relative path is relative to.
class Sources {
  public:
    // Later additions take precedence.
    void add_file(KeyPath at, const std::filesystem::path& file);
    void add_override(KeyPath at);
    void add_parameter(KeyPath at, std::string where, std::filesystem::path folder,
                       InputFile::Use use);

    // Takes the name of the entry whose "count" made each of these objects. Their keys then have
    // that entry's source.
    void set_groups(std::map<std::string, std::string> groups);

    // Returns an empty string if no "count" made the object.
    std::string group_of(const std::string& object) const;

    // Makes paths independent of the working directory, for a process that may change it.
    void make_folders_absolute();

    // Returns a location for a message, such as `scene.json: objects.floor.scale`.
    std::string locate(const KeyPath& path) const;

    std::filesystem::path folder_for(const KeyPath& path) const;
    InputFile::Use use_of(const KeyPath& path) const { return source_of(path).use; }

    // Returns the paths at or below `path` whose values come from a --set.
    std::vector<KeyPath> overrides_within(const KeyPath& path) const;

    [[noreturn]] void fail(const KeyPath& path, const std::string& cause) const;

    // This becomes true once the job has loaded. Reading its scene again then needs no file system.
    bool files_are_checked = false;

    // The job's client can give arrays, so an object may wait for its mesh.
    bool takes_arrays = false;

  private:
    struct Source {
        KeyPath at;
        std::string name;  // of the file or the parameter; empty for an override
        std::filesystem::path folder;
        InputFile::Use use = InputFile::Use::pinned;
    };

    const Source& source_of(const KeyPath& path) const;

    // If the path leads into an object that a "count" made, returns it with that entry's name.
    std::optional<KeyPath> within_group(const KeyPath& path) const;

    std::vector<Source> sources_;
    std::shared_ptr<const std::map<std::string, std::string>> groups_;  // null if there are none
};

}  // namespace raymill
