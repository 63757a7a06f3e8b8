#pragma once

#include "physics/body.h"
#include "physics/shape_cache.h"

namespace raymill {

using WorldTriangle = std::array<Double3, 3>;

// The triangles of an object that stands still.
class Obstacle {
  public:
    Obstacle(const Body& body, const Affine& file_to_world);

    const ObjectDescription& description() const { return *description_; }
    const Box& box() const { return box_; }

    // Replaces dense meshes with coarser ones, which stay about this near to them.
    void simplify(double error, ShapeCache& cache);

    // Replaces the list's contents with the triangles that may touch the box. Those that are much
    // larger are cut to it, so that they keep their precision as floats.
    void find_triangles(const Box& box, std::vector<WorldTriangle>& found) const;

    // Counts the triangles that a segment crosses.
    std::size_t count_between(Double3 start, Double3 end) const;

    // Counts the triangles that a ray crosses. Its direction is a unit vector on an axis.
    std::size_t count_crossings(Double3 origin, Double3 direction) const;

    // Returns true if the point is inside a closed surface.
    bool encloses(Double3 point) const;

  private:
    struct Part {
        std::shared_ptr<const PreparedMesh> mesh;
        Affine mesh_to_world, world_to_mesh;
    };

    template <class Visit>
    void for_each_triangle(const Box& box, const Visit& visit) const;

    const ObjectDescription* description_;
    std::vector<Part> parts_;
    Box box_;
};

}  // namespace raymill
