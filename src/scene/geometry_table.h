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
// object that is too large, too small or too far away for floats.
std::shared_ptr<const GeometryTable> build_geometry_table(std::span<const ResolvedObject> objects,
                                                          const MaterialTable::Layout& materials,
                                                          JoinedShapes& joined);

}  // namespace raymill
