#pragma once

#include "scene/scene_contents.h"
#include "scene/snapshot.h"

namespace raymill {

// Gives each object a block of materials: those of its mesh, or the one that replaces them, with
// the object's overrides. Objects whose blocks come from the same sources share one block.
std::shared_ptr<const MaterialTable> build_material_table(std::span<const ResolvedObject> objects,
                                                          const SlotMap<SceneMaterial>& materials,
                                                          const SlotMap<SceneTexture>& textures);

}  // namespace raymill
