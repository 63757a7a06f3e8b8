#pragma once

#include "loader/prepared_asset.h"
#include "model/scene_description.h"

namespace raymill {

// Returns a warning if the object's file comes from a list and lacks its animation, and nothing if
// all is well. Throws an InputError if the job names the file itself.
std::optional<std::string> check_animation(const ObjectDescription& object,
                                           const PreparedAsset& asset);

}  // namespace raymill
