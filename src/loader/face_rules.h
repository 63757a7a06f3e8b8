// Carries out PrepareOptions::rules.
#pragma once

#include "assets/asset.h"
#include "assets/uv_transform.h"
#include "loader/prepare_options.h"

namespace raymill {

// The asset must be posed, and have its parts numbered. Leaves out faces, and moves those that get
// a box projection into further meshes. Returns true if there are any of those. `uv_matrices` is
// as for add_tangents.
bool apply_face_rules(Asset& asset, const PrepareOptions& options,
                      const std::vector<UvMatrix>& uv_matrices);

}  // namespace raymill
