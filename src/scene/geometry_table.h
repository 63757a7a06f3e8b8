#pragma once

#include "scene/scene_contents.h"
#include "scene/snapshot.h"

namespace raymill {

// The mesh that rectangles and cubes were last joined into. It is kept while they stand still.
struct JoinedShapes {
    std::vector<std::pair<Shape, Affine>> shapes;
    std::shared_ptr<const PreparedMesh> mesh;
};

// Chooses the origin, and builds the instances and the tree over them. Throws an InputError for an
// object that is too large, too small or too far away for floats. The table shares the poses that
// `last` has too, unless that is null.
std::shared_ptr<const GeometryTable> build_geometry_table(std::span<const ResolvedObject> objects,
                                                          const MaterialTable::Layout& materials,
                                                          JoinedShapes& joined,
                                                          const GeometryTable* last = nullptr);

// Chooses the instances whose triangles go into the light table, so that at most `most_triangles`
// of them emit. Adds a warning if it leaves an emitter out.
void reserve_emitters(const MaterialTable::Layout& materials, std::size_t most_triangles,
                      GeometryTable& table);

}  // namespace raymill
