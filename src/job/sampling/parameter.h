// Parameters, and the scene that a set of their values gives.
#pragma once

#include "job/format/document.h"
#include "job/sampling/distribution.h"

namespace raymill {

struct Parameter {
    std::string name;   // as the manifest has it
    std::string where;  // to start an error message with
    KeyPath path;       // within the scene

    // The key that takes an entry which is a bare path, if `path` ends just short of it.
    std::string file_key;
    bool names_file = false;  // `path` ends at such a key
    std::filesystem::path folder;
    InputFile::Use use = InputFile::Use::recurring;

    std::shared_ptr<const EntryList> entries;  // of an `each` or a `choice`
    std::vector<std::size_t> examples;         // see Entries
    std::optional<std::size_t> axis;           // of an `each`
    Distribution distribution;                 // of any other
    Dependence per;

    bool is_of_camera() const { return path[0] == "camera"; }
};

// One value that is not an object, and where in the scene it goes.
struct KeyAssignment {
    KeyPath path;
    Json value;
};

// What it means for a parameter to have this value. An object is merged key by key.
std::vector<KeyAssignment> assignments_of(const Parameter& parameter, const Json& value);

// The camera changes with nearly every frame and the rest seldom, so they are resolved apart.
enum class ScenePart { camera, world };

// That part of the job's scene, checked, under `values`: one for each parameter. Throws an
// InputError. The result's `json` is the scene, whose path is "scene".
JobDocument resolve_scene(const JobDocument& job, ScenePart part,
                          const std::vector<Parameter>& parameters,
                          const std::vector<Json>& values);

// The keys that cannot stand beside the one at `path`, and so give way to a parameter.
std::vector<std::string> rivals_of(const KeyPath& path);

}  // namespace raymill
