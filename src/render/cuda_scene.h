#pragma once

#include <map>

#include "render/cuda_textures.h"
#include "scene/flat_scene.h"

namespace raymill {

// A scene's copy on the GPU.
class CudaScene {
  public:
    // Keeps the meshes and images that the last scene had too, and frees the rest.
    void load(const FlatScene& scene, const CudaStream& stream);

    const SceneView& view() const { return view_; }

  private:
    struct MeshCopy {
        CudaArrays arrays;
        Instance pointers{};  // just those to the arrays
    };

    void load_meshes(const FlatScene& scene, const CudaStream& stream);
    Environment load_environment(const FlatScene& scene, const CudaStream& stream);

    std::map<std::shared_ptr<const PreparedMesh>, MeshCopy> meshes_;
    std::shared_ptr<const EnvironmentMap> map_;
    CudaArrays map_arrays_;
    CudaTextures textures_;
    CudaArrays records_;
    SceneView view_{};
};

}  // namespace raymill
