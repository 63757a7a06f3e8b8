#pragma once

#include <set>

#include "loader/asset_cache.h"

namespace raymill {

struct RequestedMaterial {
    std::shared_ptr<const MaterialDescription> description;
    std::vector<AssetCache::Future> textures;
};

struct RequestedObject {
    std::shared_ptr<const ObjectDescription> description;
    std::optional<std::size_t> material;  // an index into the scene's
    PrepareOptions needs;
    std::optional<AssetCache::Future> mesh;  // empty for a built-in shape
    std::shared_ptr<const RequestedMaterial> material_overrides;
    std::vector<std::shared_ptr<const RequestedMaterial>> materials;
    std::optional<AssetCache::Future> collider;

    // These have an entry for each of the description's `parts`, which may be empty or null.
    std::vector<std::optional<std::size_t>> part_materials;
    std::vector<std::shared_ptr<const RequestedMaterial>> part_overrides;
};

// A scene's description, with a future for each of its files. The lists run parallel to the
// description's. Like descriptions, successive ones share the entries that did not change.
struct RequestedScene {
    std::shared_ptr<const SceneDescription> description;
    std::vector<std::shared_ptr<const RequestedMaterial>> materials;
    std::vector<std::shared_ptr<const RequestedObject>> objects;
    std::optional<AssetCache::Future> environment, backdrop;
};

// Asks the cache for the files of one scene after another, without waiting for any.
class SceneRequester {
  public:
    // If `transient_files_recur`, the frames of a transient file do not all follow each other.
    explicit SceneRequester(AssetCache& cache, bool transient_files_recur = false)
        : cache_(cache), transient_files_recur_(transient_files_recur) {}

    std::shared_ptr<const RequestedScene> request(std::shared_ptr<const SceneDescription> scene);

    // The transient files are held until this call, since one of their frames may leave them out.
    void release_transient_files() { transient_.clear(); }

  private:
    InputFile::Use use_of(const InputFile& file) const;
    AssetCache::Future hold(const InputFile& file, AssetCache::Future future);
    std::shared_ptr<const RequestedMaterial> request_material(
        const std::shared_ptr<const MaterialDescription>& material);
    std::shared_ptr<const RequestedObject> request_object(
        const std::shared_ptr<const ObjectDescription>& object, const SceneDescription& scene,
        const std::shared_ptr<const RequestedObject>& last);

    AssetCache& cache_;
    bool transient_files_recur_;
    std::set<AssetCache::Future> transient_;
    std::map<std::string, std::size_t> material_indices_;
    std::shared_ptr<const RequestedScene> last_ = std::make_shared<RequestedScene>();
};

}  // namespace raymill
