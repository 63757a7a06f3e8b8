#pragma once

#include <map>

#include "render/cuda_resources.h"
#include "scene/flat_scene.h"

namespace raymill {

// A scene's copy on the GPU.
class CudaScene {
  public:
    // Keeps the meshes and the map that the last scene had too, and frees the rest.
    void load(const FlatScene& scene, const CudaStream& stream);

    const SceneView& view() const { return view_; }

  private:
    struct MeshCopy {
        CudaArrays arrays;
        const Node* nodes = nullptr;
        const Triangle* triangles = nullptr;
        const Vec3* normals = nullptr;
    };

    void load_meshes(const FlatScene& scene, const CudaStream& stream);
    Environment load_environment(const FlatScene& scene, const CudaStream& stream);

    std::map<std::shared_ptr<const PreparedMesh>, MeshCopy> meshes_;
    std::shared_ptr<const EnvironmentMap> map_;
    CudaArrays map_arrays_;
    CudaArrays records_;
    SceneView view_{};
};

}  // namespace raymill
