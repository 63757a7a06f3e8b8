#pragma once

#include "scene/flat_scene.h"

namespace raymill {

// Appends the materials of one object to the scene: its file's, or the one that replaces them,
// with the object's overrides. `scene_images` are those of the job's own materials, and
// `world_per_file_unit` is how much the object is scaled.
void add_materials(const ObjectDescription& object, const AssetContents& asset,
                   const std::vector<SharedImage>& scene_images, double world_per_file_unit,
                   FlatScene& scene);

}  // namespace raymill
