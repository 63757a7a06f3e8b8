// A scene as typed values, with its files named but not opened. docs/scenes.md explains each field.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/animation.h"
#include "model/light.h"
#include "model/material.h"
#include "model/placement.h"
#include "model/shutter.h"

namespace raymill {

struct InputFile {
    // How long the asset cache keeps the file.
    enum class Use {
        pinned,     // The job itself names the file, so it stays for the whole run.
        cached,     // A parameter may name the file again, so it stays until it is evicted.
        transient,  // All frames of the file are rendered together, and it is then freed.
    };

    std::filesystem::path path;  // to open
    std::string name;            // as the job writes it
    std::string key;             // of the job's value: "scene.environment.file"
    std::string where;           // to start an error message with
    Use use = Use::pinned;

    bool operator==(const InputFile&) const = default;
};

struct MaterialDescription {
    std::string name;  // the scene's or a mesh file's name for it; empty for an object's overrides
    MaterialEdits edits;
    std::vector<InputFile> textures;  // the edits refer to these by index

    // A folder that a parameter names fails only the frames that use it, with this message.
    std::string error;

    // These are about the material's folder. The names of its maps go into the checksum of each
    // texture, so that a resumed run notices a map that has gone.
    std::string folder_maps;
    std::vector<std::string> warnings;
};

// The name of a part that the file does not name, such as the whole of an STL file.
constexpr const char* kDefaultPartName = "default";

inline bool is_part_pattern(const std::string& name) {
    return name.find_first_of("*?") != std::string::npos;
}

// A change to those parts of an object whose names match.
struct PartEdit {
    std::string pattern;
    std::string where;
    std::optional<std::string> category;
    std::uint32_t category_id = 0;
    std::optional<std::string> material;
    std::optional<bool> enabled;
    std::shared_ptr<const MaterialDescription> material_overrides;  // may be null
};

enum class Shape { rectangle, cube, sphere };

// How an object uses its mesh.
struct ObjectSettings {
    bool file_lights = true;
    bool file_emission = true;
    bool shadow_catcher = false;
    bool cull_back_faces = false;
    std::optional<bool> smooth;
    std::optional<bool> y_up;  // by default, as the file's format has it
    bool normalize = false;

    bool operator==(const ObjectSettings&) const = default;
};

struct ObjectDescription {
    std::uint32_t id = 0;
    std::string name;
    std::string group;  // the name of the entry whose "count" made this object, if one did
    std::string where;
    std::optional<std::string> category;
    std::uint32_t category_id = 0;

    std::optional<InputFile> file;
    Shape shape = Shape::rectangle;       // if there is no file
    std::optional<std::string> material;  // the scene's material that replaces all of the file's
    std::shared_ptr<const MaterialDescription> material_overrides;  // may be null
    // These change the file's materials of the same names, after the overrides.
    std::vector<std::shared_ptr<const MaterialDescription>> materials;
    std::vector<PartEdit> parts;  // A later one wins over an earlier one.
    ObjectSettings settings;

    std::optional<PlaceRule> place;
    bool may_be_left_out = false;  // It has `place`, or had before fixed_part.
    PhysicsMaterial physics;
    std::optional<Throw> dynamic;
    std::optional<InputFile> collider;  // only an object with `place`, or one that moves, has one
    std::optional<AnimationChoice> animation;

    // Only the Python module gives these two.
    std::shared_ptr<const MeshArrays> arrays;  // may be null
    bool lacks_mesh = false;                   // The object has neither a file nor a shape.

    bool is_named(const std::string& other) const { return name == other || group == other; }

    // Visits the overrides, each of `materials`, and then the overrides of the parts.
    template <class Visit>
    void for_each_edit(const Visit& visit) const {
        if (material_overrides) visit(*material_overrides);
        for (const auto& each : materials) visit(*each);
        for (const PartEdit& part : parts) {
            if (part.material_overrides) visit(*part.material_overrides);
        }
    }
};

// What an object's keyframes make of it at any time of its clip. Each function is empty if no
// keyframes change its value, and may throw an InputError.
struct ObjectCurves {
    std::function<Affine(double seconds)> placement;
    std::function<double(double seconds)> animation_time;
};

struct PlacedObject {
    std::shared_ptr<const ObjectDescription> description;
    Affine placement;             // scale, rotation and position, before `place` moves it
    std::uint64_t place_key = 0;  // seeds the random numbers of `place`
    double animation_time = 0;
    std::shared_ptr<const ObjectCurves> curves;  // may be null

    bool has_keyed_placement() const { return curves && curves->placement; }
};

// Turns a light towards an object, once that has its place.
struct LightAim {
    std::string object;
    std::string where;
    double roll_degrees = 0;
    Double3 scale{1, 1, 1};
};

struct LightDescription : LightSpec {
    std::optional<LightAim> aim;  // With this, only the position of `pose` counts.
    bool is_enabled = true;
    bool rides_on_camera = false;  // `pose` is in the camera's OpenCV axes.
};

struct EnvironmentSettings {
    Double3 color;  // includes the strength, and multiplies the map if there is one
    double rotation_degrees = 0;
    bool visible = true;

    bool operator==(const EnvironmentSettings&) const = default;
};

struct EnvironmentDescription : EnvironmentSettings {
    std::optional<InputFile> file;
    SharedArray image;  // A caller's array takes the place of the file.
    std::optional<InputFile> backdrop;
};

// The descriptions of successive frames share the objects and materials that did not change, so
// comparing pointers finds the changes.
struct SceneDescription {
    std::vector<PlacedObject> objects;  // the enabled ones, in the order of their ids
    std::vector<std::shared_ptr<const MaterialDescription>> materials;
    std::vector<LightDescription> lights;
    EnvironmentDescription environment;
    double gravity = 9.81;
    bool has_part_pass = false;  // Every mesh must then tell its parts apart.

    // Both are zero unless something in the scene moves through a clip.
    Exposure exposure;
    double clip_seconds = 0;  // how long dynamic objects are simulated
};

// Returns true if any object has `place`.
bool has_place_rules(const SceneDescription& scene);

// Returns true if any object is simulated through a clip.
bool has_dynamics(const SceneDescription& scene);

// Returns frame 0's scene with the shutter closed, and with no time passing.
SceneDescription frozen(SceneDescription scene);

// Returns true if a parameter names any of the scene's files.
bool has_varying_files(const SceneDescription& scene);

// Leaves out every file that a parameter names, and whatever may need such a file, as placing and
// aiming do. What remains is the part that every frame needs.
SceneDescription fixed_part(const SceneDescription& scene);

// Visits each file that the scene names. A mesh is bare if the job replaces its materials.
void for_each_file(const SceneDescription& scene,
                   const std::function<void(const InputFile&, bool is_bare)>& visit);

}  // namespace raymill
