// What an object's settings and material overrides change about its asset, apart from the
// materials. In each function, `overrides` is null if the object has none.
#pragma once

#include "loader/prepared_asset.h"
#include "model/scene_description.h"

namespace raymill {

// Returns the causes of invisibility that the overrides undo.
InvisibilitySet revealed_by(const MaterialEdits* overrides, const PreparedAsset& asset);

// Returns the box, in the file's coordinates, around the faces that are visible or revealed.
Box framed_bounds(const PreparedAsset& asset, InvisibilitySet revealed);

// Returns the transform that applies the up axis and normalizing to the file's coordinates.
Affine file_to_object(const ObjectSettings& settings, const PreparedAsset& asset,
                      InvisibilitySet revealed);

// Returns the asset's warnings, without those that the overrides remedy.
std::vector<std::string_view> remaining_warnings(const MaterialEdits* overrides,
                                                 const PreparedAsset& asset);

}  // namespace raymill
