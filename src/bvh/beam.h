// The camera rays of one pixel cross nearly the same boxes. So the CPU walks the trees once for all
// of them, with interval arithmetic, and each ray then tests only the triangles that were found.
#pragma once

#include <span>
#include <vector>

#include "kernels/geometry/nearest_hit.h"

namespace raymill {

class Beam {
  public:
    // Lists the triangles that any of the rays may hit. Returns false if there are so many that the
    // rays are better traced one by one.
    bool gather(const Geometry& geometry, std::span<const Ray> rays);

    // The ray must be one of those of a gather() that succeeded.
    template <class AnyHit>
    Hit trace(const Geometry& geometry, const Ray& ray, const AnyHit& any_hit) const {
        NearestHit<Query::closest> nearest(kFarthest);
        uint32_t entered = kNoInstance;
        Shear shear{};
        for (const Candidate& each : candidates_) {
            if (each.distance > nearest.reach()) break;
            const InstanceEntry& entry = geometry.instances[each.instance].entry;
            if (each.instance != entered) shear = shear_for(to_mesh_space(entry, ray));
            entered = each.instance;
            nearest.test(geometry, each.instance, entry.triangles, each.triangle, shear, any_hit);
        }
        return nearest.hit();
    }

  private:
    struct Candidate {
        float distance;  // No ray hits the triangle before this.
        uint32_t instance, triangle;
    };

    std::vector<Candidate> candidates_;  // nearest first
};

}  // namespace raymill
