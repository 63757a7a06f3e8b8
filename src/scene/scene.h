#pragma once

#include <utility>

#include "scene/emitters.h"
#include "scene/geometry_table.h"
#include "scene/light_table.h"
#include "scene/scene_contents.h"
#include "scene/snapshot.h"

namespace raymill {

// An editable scene. Edits are cheap: each marks what it affects, and commit() then builds only
// those tables again. A snapshot depends on the scene's contents alone, and never on the edits that
// led to them.
//
// `Value` is SceneMesh, SceneTexture, SceneMaterial, SceneLight or SceneObject. Using the handle of
// a value that was removed throws an InputError. One thread at a time may use a Scene.
class Scene {
  public:
    Scene() = default;
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene() = default;

    template <class Value>
    Handle<Value> add(Value value) {
        tag_update<Value>();
        return slots<Value>().add(std::move(value));
    }

    template <class Value>
    const Value& get(Handle<Value> handle) const {
        return std::get<SlotMap<Value>>(slots_)[handle];
    }

    template <class Value>
    void set(Handle<Value> handle, Value value) {
        if constexpr (std::equality_comparable<Value>) {
            if (get(handle) == value) return;
        }
        slots<Value>()[handle] = std::move(value);
        tag_update<Value>();
    }

    // By the next commit, nothing may refer to the value any more.
    template <class Value>
    void remove(Handle<Value> handle) {
        slots<Value>().remove(handle);
        tag_update<Value>();
    }

    // Moving an object this way leaves the materials alone.
    void set_placement(Handle<SceneObject> object, const Affine& placement);
    void set_motion(Handle<SceneObject> object, ObjectMotion motion);

    // Returns the entry that GeometryTable::boxes will have for the object.
    Box box_of(Handle<SceneObject> object) const;

    // Returns the transform from the object's file to where its placement starts, and the box of
    // its visible faces in the file.
    std::pair<Affine, Box> framing_of(Handle<SceneObject> object) const;

    // Without a map, the environment has one colour.
    void set_environment(const EnvironmentSettings& settings,
                         std::shared_ptr<const EnvironmentMap> map = nullptr);

    // A backdrop takes the place of the environment behind the objects. It may be null.
    void set_backdrop(const std::shared_ptr<const LoadedTexture>& backdrop) {
        if (std::exchange(backdrop_, backdrop) != backdrop) dirty_.environment = true;
    }

    void set_light_sampling(LightSampling sampling) {
        if (std::exchange(light_sampling_, sampling) != sampling) dirty_.lights = true;
    }

    // Returns the previous snapshot if nothing has changed. Throws an InputError if the scene
    // cannot be rendered; it can then be edited and committed again.
    std::shared_ptr<const SceneSnapshot> commit();

  private:
    struct Dirty {
        bool geometry = false;
        bool materials = false;
        bool lights = false;
        bool environment = false;
    };

    template <class Value>
    SlotMap<Value>& slots() {
        return std::get<SlotMap<Value>>(slots_);
    }

    template <class Value>
    void tag_update() {
        constexpr bool kIsLight = std::is_same_v<Value, SceneLight>;
        constexpr bool kHasShape =
            std::is_same_v<Value, SceneMesh> || std::is_same_v<Value, SceneObject>;
        dirty_.lights = true;
        dirty_.materials = dirty_.materials || !kIsLight;
        dirty_.geometry = dirty_.geometry || kHasShape;
    }

    void resolve_objects();
    ResolvedObject resolve(const SceneObject& object) const;
    InvisibilitySet revealed_faces(const SceneObject& object, const SceneMesh& mesh) const;
    std::vector<LightSpec> all_lights();

    std::tuple<SlotMap<SceneMesh>, SlotMap<SceneTexture>, SlotMap<SceneMaterial>,
               SlotMap<SceneLight>, SlotMap<SceneObject>>
        slots_;
    EnvironmentSettings environment_;
    std::shared_ptr<const EnvironmentMap> environment_map_;
    std::shared_ptr<const LoadedTexture> backdrop_;
    LightSampling light_sampling_ = LightSampling::by_power;

    Dirty dirty_{true, true, true, true};
    std::vector<ResolvedObject> objects_;  // in the order of their ids
    JoinedShapes joined_shapes_;
    EmissionCache emission_;
    std::shared_ptr<const SceneSnapshot> snapshot_ = std::make_shared<SceneSnapshot>();
};

}  // namespace raymill
