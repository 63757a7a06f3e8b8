#pragma once

#include <future>
#include <map>
#include <mutex>

#include "loader/prepared_asset.h"
#include "physics/convex_part.h"

namespace raymill {

using SharedParts = std::shared_ptr<const std::vector<ConvexPart>>;

// Returns false for a mesh of invisible faces, unless they are revealed.
inline bool is_solid(const PreparedMesh& mesh, InvisibilitySet revealed) {
    return !mesh.invisibility || revealed.has(*mesh.invisibility);
}

// Makes the shapes that assets collide by, in their files' coordinates. It keeps each for as long
// as its source lives. Any thread may call.
class ShapeCache {
  public:
    // The result has one part.
    SharedParts hull_of(const std::shared_ptr<const PreparedAsset>& asset,
                        InvisibilitySet revealed);

    // Returns the hull of each connected piece. Throws an InputError if there are too many.
    SharedParts parts_of(const std::shared_ptr<const PreparedAsset>& collider);

    // Returns a mesh with fewer triangles, which is about this near to the given one. The error is
    // in the given mesh's own coordinates, to which the result's `to_source` leads.
    std::shared_ptr<const PreparedMesh> simplified(const std::shared_ptr<const PreparedMesh>& mesh,
                                                   double error);

  private:
    struct Entry {
        std::weak_ptr<const void> source;
        std::shared_future<std::shared_ptr<const void>> shape;
    };

    template <class Shape, class Make>
    std::shared_ptr<const Shape> cached(const std::shared_ptr<const void>& source, int variant,
                                        const Make& make);

    std::mutex mutex_;
    std::map<std::pair<const void*, int>, Entry> entries_;
    std::size_t size_after_sweep_ = 0;
};

}  // namespace raymill
