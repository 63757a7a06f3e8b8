#pragma once

#include "loader/prepare_options.h"
#include "model/scene_description.h"

namespace raymill {

// Returns what an object's materials and parts need of its mesh. `material_named` finds one of the
// scene's materials.
PrepareOptions mesh_needs_of(
    const ObjectDescription& object, bool has_part_pass,
    const std::function<const MaterialDescription&(const std::string&)>& material_named);

}  // namespace raymill
