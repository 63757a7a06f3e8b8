#pragma once

#include "frames/object_path.h"
#include "frames/part_edits.h"
#include "frames/scene_placer.h"
#include "scene/scene.h"

namespace raymill {

struct LoadedScene {
    std::shared_ptr<const SceneSnapshot> snapshot;
    std::shared_ptr<const SceneRecord> record;
    bool has_camera_lights = false;  // Each view then needs a snapshot from SceneSync::seen_from.
    bool has_lamps = false;          // Some point, spot or area light is on.
    std::shared_ptr<const ObjectPaths> paths;  // null unless something moves through a clip
};

// Makes the meshes and maps that a description gives as arrays. Each function throws an InputError,
// and should return the same pointer for the same arrays.
struct ArrayLoader {
    // `own` is the asset that the object would have without its arrays.
    std::function<std::shared_ptr<const PreparedAsset>(
        const RequestedObject&, const std::shared_ptr<const PreparedAsset>& own)>
        mesh;
    std::function<std::shared_ptr<const EnvironmentMap>(const SharedArray&)> map;
};

// Edits one Scene to match description after description. Only what differs is touched.
class SceneSync {
  public:
    // `first` is the scene of frame 0. dataset.json has the hashes of its pinned files, so they are
    // not among a record's listed files. See ScenePlacer for `stop`.
    SceneSync(AssetCache& cache, const SceneDescription& first, ArrayLoader arrays = {},
              const std::atomic<bool>* stop = nullptr);

    // Waits for the files. Throws an InputError for one that cannot be used, and can then go on
    // with the next scene. Objects with `place` are placed here, unless that was started earlier.
    // The later steps of a clip must be given the arrangement of its first.
    LoadedScene load(const RequestedScene& requested,
                     LightSampling sampling = LightSampling::by_power,
                     const ScenePlacer::Future& started = {});

    // Returns the scene that was last loaded, with the lights that ride on this camera. Throws an
    // InputError if one of those cannot be aimed.
    std::shared_ptr<const SceneSnapshot> seen_from(const CameraDescription& camera);

    // Returns a light as that scene has it, for a camera with this pose. It throws likewise.
    LightSpec light_in_world(const LightDescription& light, const Affine& to_world) const;

    struct Input {
        const InputFile* file;
        std::uint64_t hash = 0;
        bool is_bare = false;  // a mesh without its materials, whose files the hash then leaves out
        std::vector<std::string_view> warnings;
    };

    // Lists the files of the scene that was last loaded.
    std::vector<Input> inputs() const;

  private:
    struct MaterialSlot {
        std::shared_ptr<const RequestedMaterial> source;
        std::optional<Handle<SceneMaterial>> handle;
    };

    struct ObjectSlot {
        std::shared_ptr<const RequestedObject> source;  // null while the scene lacks the object
        Handle<SceneObject> handle;
        MaterialSlot overrides;
        std::vector<MaterialSlot> materials, part_overrides;
        MatchedParts parts;
        std::optional<std::string> animation_warning;
    };

    // Each of these either brings its slot up to date, or throws and leaves it as it was.
    void sync_material(MaterialSlot& slot, const std::shared_ptr<const RequestedMaterial>& source);
    void sync_object(ObjectSlot& slot, const std::shared_ptr<const RequestedObject>& source);

    void sync_materials(std::vector<MaterialSlot>& slots,
                        const std::vector<std::shared_ptr<const RequestedMaterial>>& sources);
    SceneMesh mesh_of(const RequestedObject& source);
    void sync_objects(const RequestedScene& requested, const Arrangement& arrangement,
                      ObjectPaths& paths);
    void sync_pose(const ObjectSlot& slot, const PlacedObject& placed,
                   const ArrangedObject& arranged, ObjectPaths& paths);
    std::vector<ScenePart> parts_of(const ObjectSlot& slot) const;
    void sync_lights(const std::vector<LightDescription>& lights);
    void sync_environment(const RequestedScene& requested);
    void record_inputs();

    AssetCache& cache_;
    ArrayLoader arrays_;
    ScenePlacer placer_;
    std::set<std::uint64_t> roles_in_header_;
    Scene scene_;
    std::vector<MaterialSlot> materials_;
    std::vector<ObjectSlot> objects_;  // by id
    std::vector<Handle<SceneLight>> lights_;
    std::vector<std::pair<std::uint32_t, LightDescription>> camera_lights_;  // with their indices
    std::shared_ptr<const EnvironmentMap> environment_map_;
    std::optional<InputFile> environment_file_;
    std::shared_ptr<const LoadedTexture> backdrop_;
    std::optional<InputFile> backdrop_file_;

    std::shared_ptr<const SceneInputs> files_;  // null when the files may have changed
    std::vector<std::string> file_warnings_;
};

// A scene that is loaded once, and not edited.
struct StillScene : LoadedScene {
    std::map<std::string, std::uint64_t> hashes_by_key;  // of its files, by the job's key for each
};

// Throws an InputError for a file that cannot be used.
StillScene load_still_scene(SceneDescription description, AssetCache& cache);

}  // namespace raymill
