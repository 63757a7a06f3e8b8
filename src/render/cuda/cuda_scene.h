#pragma once

#include "render/cuda/cuda_textures.h"
#include "render/cuda/device_cache.h"
#include "scene/flat_scene.h"

namespace raymill {

// A scene's copy on the GPU, and the meshes, images and maps that later scenes may need again.
class CudaScene {
  public:
    void load(const FlatScene& scene, const CudaStream& stream);

    // Frees what is kept for later scenes.
    void drop_idle();
    void clear();

    const SceneView& view() const { return view_; }
    std::uint64_t uploads() const { return meshes_.made() + images_.made() + maps_.made(); }

  private:
    template <class Record>
    struct Uploaded {
        CudaArrays arrays;
        Record pointers{};  // just those to the arrays
    };

    std::vector<Instance> load_instances(const FlatScene& scene, const CudaStream& stream);
    std::vector<Texture> load_textures(const FlatScene& scene, const CudaStream& stream);
    Environment load_environment(const FlatScene& scene, const CudaStream& stream);

    DeviceCache<Uploaded<Instance>> meshes_;
    DeviceCache<std::unique_ptr<CudaImage>> images_;
    DeviceCache<Uploaded<Environment>> maps_;
    CudaArrays records_;
    SceneView view_{};
};

}  // namespace raymill
