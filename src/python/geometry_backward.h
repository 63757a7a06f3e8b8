#pragma once

#include "frames/scene_sync.h"
#include "python/given_cameras.h"
#include "python/mesh_store.h"
#include "python/scene_overlay.h"
#include "render/renderer.h"

namespace raymill {

// The sums of a call's gradients on the host, by their keys.
using HostGradients = std::map<std::string, std::vector<float>>;

// Takes a scene's gradients on from its frames and meshes to a caller's keys. A key's effect on a
// pose is found by differences in doubles, through the code that reads the key. So every form of a
// pose has a gradient, and none has a formula of its own.
class GeometryBackward {
  public:
    // One scene of a call.
    struct Scene {
        const OverlaidScene& overlaid;
        const LoadedScene& loaded;
        const GivenCameras& cameras;

        // Returns a view's camera, as it would be in that scene and with those keys.
        std::function<CameraDescription(const OverlaidScene&, std::size_t view, const Json& keys)>
            camera;
    };

    GeometryBackward(Renderer& renderer, const SceneOverlay& overlay, MeshStore& meshes)
        : renderer_(renderer), overlay_(overlay), meshes_(meshes) {}

    // Adds to the gradients that `of_values` and `of_cameras` have entries for. `sync` must have
    // loaded the scene. Throws an InputError that names a key, or Interrupted.
    void add(const Scene& scene, const SceneSync& sync, const Renderer::SharedSnapshot& snapshot,
             const BatchRequest& batch, const ImageGradients& images, HostGradients& of_values,
             HostGradients& of_cameras, const std::atomic<bool>& stop);

  private:
    struct EdgeTable {
        DeviceMemory memory;
        uint32_t count = 0;
    };

    GeometryRequest request_for(const Scene& scene, const GeometryTable& geometry,
                                const HostGradients& of_values, bool wants_cameras) const;
    void add_edges(const GeometryTable& geometry, GeometryRequest& request);

    Renderer& renderer_;
    const SceneOverlay& overlay_;
    MeshStore& meshes_;
    DeviceCache<EdgeTable> edges_;  // by the mesh, or by its moved vertices
};

}  // namespace raymill
