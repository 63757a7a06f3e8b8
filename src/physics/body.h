#pragma once

#include "loader/prepared_asset.h"
#include "model/scene_description.h"

namespace raymill {

// An object of a scene, with its files loaded.
struct Body {
    std::shared_ptr<const ObjectDescription> description;
    std::shared_ptr<const PreparedAsset> asset;     // null if its file has no triangles
    std::shared_ptr<const PreparedAsset> collider;  // may be null
    InvisibilitySet revealed;
    Affine file_to_world;   // before its `place` moves it
    std::uint64_t key = 0;  // seeds its random numbers

    // This is null unless keyframes move it. `placement` is its own at time 0.
    std::shared_ptr<const ObjectCurves> curves;
    Affine placement;
};

}  // namespace raymill
