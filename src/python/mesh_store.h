#pragma once

#include "frames/scene_requester.h"
#include "python/recent.h"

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

    std::uint64_t builds() const { return builds_; }

  private:
    LoadOptions options_;
    Recent<std::pair<SharedAsset, bool>, Mesh> sources_;
    Recent<std::tuple<SharedAsset, bool, std::uint64_t>, SharedAsset> built_;
    std::uint64_t builds_ = 0;
};

}  // namespace raymill
