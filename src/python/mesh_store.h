#pragma once

#include "frames/scene_requester.h"
#include "python/deforming_mesh.h"
#include "python/recent.h"
#include "render/device_cache.h"

namespace raymill {

// As in a file that has vertex colours, a surface without a material is white under a caller's.
bool is_white_under_colors(const MaterialSpec& material);

// Builds the meshes of objects that a caller gives arrays for. In each function, `own` is the asset
// that the object has without them.
class MeshStore {
  public:
    using SharedAsset = std::shared_ptr<const PreparedAsset>;

    explicit MeshStore(LoadOptions options) : options_(std::move(options)) {}

    void start_call();

    // Returns all of the object's own meshes as one, in its file's coordinates. A caller's arrays
    // have a row for each of this mesh's vertices. Both functions throw an InputError.
    const Mesh& source_of(const ObjectDescription& object, const SharedAsset& own);

    SharedAsset build(const RequestedObject& requested, const SharedAsset& own);

    // Physics reads a mesh's triangles on the host, so a scene that needs it must turn this off.
    void set_refitting(bool refits) { refits_ = refits; }

    std::shared_ptr<const MeshTopology> topology_of(
        const std::shared_ptr<const PreparedMesh>& mesh);

    std::uint64_t builds() const { return builds_; }

  private:
    // What an object's mesh keeps while its vertices move.
    struct Deforming {
        std::optional<DeformingMesh> mesh;
        bool is_refused = false;  // by DeformingMesh::can_deform
    };

    PreparedAsset prepare(const RequestedObject& requested, const SharedAsset& own, bool deforms);
    SharedAsset refitted(Deforming& deforming, const RequestedObject& requested,
                         const SharedAsset& own);

    LoadOptions options_;
    bool refits_ = true;
    Recent<std::pair<SharedAsset, bool>, Mesh> sources_;
    Recent<std::tuple<SharedAsset, bool, bool, std::uint64_t>, SharedAsset> built_;
    Recent<std::tuple<SharedAsset, std::string, std::uint64_t>, Deforming> deforming_;
    DeviceCache<const MeshTopology> topologies_;
    std::uint64_t builds_ = 0;
};

}  // namespace raymill
