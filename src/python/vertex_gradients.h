#pragma once

#include "python/mesh_store.h"
#include "render/geometry_gradients.h"

namespace raymill {

// Returns an instance's vertices in its mesh's own coordinates, wherever a caller has moved them.
std::vector<Vec3> positions_of_instance(const GeometryTable& geometry, std::size_t instance);

// Returns the gradient of the "vertices" that the object with this label was given. Rows at the
// same position share theirs equally, so that an optimiser keeps a seam closed.
std::vector<Vec3> gradient_of_vertices(const GeometryTable& geometry, std::size_t label,
                                       const ObjectDescription& object,
                                       const GeometryGradients& gradients, MeshStore& meshes);

}  // namespace raymill
