// Parameters, and what their values mean in the scene's JSON.
#pragma once

#include "job/format/document.h"
#include "job/sampling/distribution.h"

namespace raymill {

// What a parameter is in one frame: an entry of its list, or else drawn numbers.
struct ParameterValue {
    std::size_t entry = 0;
    Numbers numbers;

    bool operator==(const ParameterValue&) const = default;
};

struct Parameter {
    std::string name;   // as the manifest has it
    std::string where;  // to start an error message with
    KeyPath path;       // within the scene

    // If `path` ends at a record with a file, this is the file's key. It takes the entries that are
    // bare paths.
    std::string file_key;
    bool names_file = false;  // `path` ends at the key of a file
    std::filesystem::path folder;
    InputFile::Use use = InputFile::Use::cached;

    std::shared_ptr<const EntryList> entries;  // of an `each` or a `choice`, and otherwise null
    std::vector<std::size_t> examples;         // see Entries

    // A parameter has one of these three.
    std::optional<std::size_t> axis;
    Choice choice;
    Distribution distribution;
    Dependence per;

    // The parameters of a choice without replacement share one random order of its entries. Each
    // takes the entry at its own rank.
    std::string shared_name;
    std::size_t rank = 0;

    bool is_count = false;  // It enables the members of a group, and assigns to no key.

    const std::string& random_name() const { return shared_name.empty() ? name : shared_name; }
    bool is_of_camera() const { return path[0] == "camera"; }
    Json json_of(const ParameterValue& value) const {
        if (entries) return entries->value(value.entry);
        return is_count ? Json(std::llround(value.numbers.parts[0])) : value.numbers.json();
    }
};

// One value that is not a JSON object, and where in the scene it goes.
struct KeyAssignment {
    KeyPath path;
    Json value;
};

// Lists what it means for a parameter to have this value. A JSON object is merged key by key.
std::vector<KeyAssignment> assignments_of(const Parameter& parameter, const Json& value);

// Copies the job's scene, or one section of it, or one entry of that section, as it was written.
// The result's `json` is a scene with nothing else in it, whose path is "scene".
JobDocument scene_part(const JobDocument& job, const KeyPath& part);

// Writes a parameter's value into such a scene, and returns the paths that it wrote. Throws an
// InputError.
std::vector<KeyPath> assign(JobDocument& scene, const Parameter& parameter,
                            const ParameterValue& value);

// Checks such a scene, and fills in its defaults. Throws an InputError.
void check_scene(JobDocument& scene);

// Lists the keys that cannot stand beside the one at `path`, and so give way to a parameter.
std::vector<std::string> rivals_of(const KeyPath& path);

}  // namespace raymill
