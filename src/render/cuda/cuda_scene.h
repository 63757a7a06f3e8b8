#pragma once

#include "render/cuda/cuda_uploader.h"
#include "render/device_cache.h"
#include "scene/snapshot.h"

namespace raymill {

// One snapshot on the GPU. It keeps alive all the GPU memory that its view points into, and none of
// the host's.
struct CudaScene {
    using Memory = std::shared_ptr<const std::vector<std::shared_ptr<const void>>>;

    SceneView view{};
    Memory geometry, materials, lights;
    std::shared_ptr<const void> environment, backdrop;
};

// Makes GPU copies of snapshots. A new copy shares the tables, meshes, images and maps that the
// last one had, and never overwrites them, so frames of earlier scenes can still be in flight.
class CudaSceneCache {
  public:
    CudaSceneCache(GpuBudget& budget, std::uint64_t most_idle_bytes)
        : pool_(budget, most_idle_bytes) {}

    // Throws OutOfGpuMemory.
    std::shared_ptr<const CudaScene> copy_of(const std::shared_ptr<const SceneSnapshot>& snapshot);

    // Uploads a table that belongs to no scene. Returns null if it is empty.
    template <class Entry>
    std::shared_ptr<CudaBuffer> upload(const std::vector<Entry>& table) {
        return upload_bytes(std::as_bytes(std::span(table)));
    }

    CudaPool& pool() { return pool_; }

    // If anything was uploaded since the last call, returns the event that kernels must wait for.
    const CudaEvent* finish_uploads();

    // The snapshot's next copy is remembered until the snapshot is gone.
    void keep(const std::shared_ptr<const SceneSnapshot>& snapshot) {
        if (!kept_.find(snapshot)) kept_.add(snapshot, std::make_shared<Kept>());
    }
    void drop_expired_scenes() { kept_.drop_expired(); }

    // Lets go of the last snapshot, and of all copies of snapshots.
    void forget_scene();

    // Frees the memory that no CudaScene is using, with the copies kept for later scenes.
    void free_idle();

    std::uint64_t uploads() const { return uploads_; }

  private:
    // Arrays in one buffer, and a record of the pointers to them.
    template <class Pointers>
    struct Arrays {
        std::shared_ptr<CudaBuffer> buffer;
        Pointers pointers{};
    };

    template <class Visit>
    std::shared_ptr<CudaBuffer> upload_arrays(const Visit& visit);

    template <class Copy, class Make>
    std::shared_ptr<Copy> cached(DeviceCache<Copy>& cache,
                                 const std::shared_ptr<const void>& original, const Make& make);

    std::shared_ptr<CudaBuffer> upload_bytes(std::span<const std::byte> bytes);

    template <class Source>
    std::shared_ptr<CudaImage> upload_image(const std::shared_ptr<const Source>& source,
                                            bool is_float);

    struct MeshPointers : Instance {
        BoundVertices rig;
        const uint32_t* parents;
    };

    // A posed mesh, with the joints that the kernels read to make it.
    struct PosedCopy : Arrays<PosedArrays> {
        std::shared_ptr<CudaBuffer> keys;
    };

    std::shared_ptr<Arrays<MeshPointers>> upload_mesh(const PreparedMesh& mesh);
    std::shared_ptr<PosedCopy> pose_mesh(const PosedMesh& pose, const MeshPointers& mesh);
    void upload_geometry(const GeometryTable& table, CudaScene& scene);
    void upload_materials(const MaterialTable& table, CudaScene& scene);
    void upload_lights(const LightTable& table, CudaScene& scene);
    void upload_backdrop(const SceneSnapshot& snapshot, CudaScene& scene);
    void upload_environment(const SceneSnapshot& snapshot, CudaScene& scene);

    CudaPool pool_;  // first, since all that follows returns memory to it
    CudaUploader uploader_;
    bool has_new_uploads_ = false;
    bool has_dropped_expired_ = false;  // for the scene that is being copied
    std::uint64_t uploads_ = 0;

    using Kept = std::shared_ptr<const CudaScene>;
    DeviceCache<Kept> kept_;
    DeviceCache<Arrays<MeshPointers>> meshes_;
    DeviceCache<PosedCopy> poses_;
    DeviceCache<CudaImage> images_;
    DeviceCache<Arrays<Environment>> maps_;
    Arrays<const AlbedoTables*> albedo_tables_;

    std::shared_ptr<const SceneSnapshot> snapshot_;
    std::shared_ptr<const CudaScene> scene_;
};

}  // namespace raymill
