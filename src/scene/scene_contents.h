// The things that a Scene is made of.
#pragma once

#include <tuple>

#include "loader/file_loader.h"
#include "model/scene_description.h"
#include "scene/posed_mesh.h"
#include "scene/slot_map.h"

namespace raymill {

struct SceneMesh {
    std::shared_ptr<const PreparedAsset> asset;
    std::optional<Shape> shape;  // if the asset is a built-in shape

    bool operator==(const SceneMesh&) const = default;
};

struct SceneTexture {
    std::shared_ptr<const LoadedTexture> loaded;

    bool operator==(const SceneTexture&) const = default;
};

// Any number of objects may share a material, as a replacement for their own or as overrides.
struct SceneMaterial {
    MaterialEdits edits;
    std::vector<Handle<SceneTexture>> textures;  // the edits refer to these by index
};

struct SceneLight {
    std::uint32_t id = 0;  // distinct among the lights; it orders them for sampling
    LightSpec spec;

    bool operator==(const SceneLight&) const = default;
};

// What an object changes about one part of its mesh.
struct ScenePart {
    std::uint32_t category = 0;                     // 0 for that of the object
    std::optional<Handle<SceneMaterial>> material;  // in place of the object's or the mesh's
    std::vector<Handle<SceneMaterial>> material_overrides;  // after all of the object's

    bool operator==(const ScenePart&) const = default;
};

// How an object moves while the shutter is open.
struct ObjectMotion {
    // These are keys at even steps, with the object's own placement in the middle. There are none
    // if it keeps its place.
    std::vector<Affine> placements;
    AnimationClock clock;  // It counts only if the mesh is animated.

    bool operator==(const ObjectMotion&) const = default;
};

struct SceneObject {
    std::uint32_t id = 0;  // distinct among the objects; the instance pass shows it
    std::uint32_t category = 0;
    std::string name;   // for warnings
    std::string where;  // to start an error message with

    Handle<SceneMesh> mesh;
    std::optional<Handle<SceneMaterial>> material;  // replaces all of the mesh's own
    std::optional<Handle<SceneMaterial>> material_overrides;
    // These change the mesh's own materials of the same names, after the overrides.
    std::vector<std::pair<std::string, Handle<SceneMaterial>>> materials;
    std::vector<ScenePart> parts;  // This is empty, or has an entry for each of the mesh's.
    ObjectSettings settings;
    Affine placement;
    ObjectMotion motion;

    bool operator==(const SceneObject&) const = default;
};

// An object with its mesh looked up. The pointers hold until the scene is next edited.
struct ResolvedObject {
    const SceneObject* object;
    const SceneMesh* mesh;
    Affine file_to_world;      // the up axis, normalizing and the placement together
    InvisibilitySet revealed;  // by the object's material overrides

    double world_per_file_unit() const { return std::cbrt(std::abs(file_to_world.determinant())); }
};

}  // namespace raymill
