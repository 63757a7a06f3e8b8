// Cartoon assets draw their outlines with an "inverted hull": a slightly larger copy of the object,
// turned inside out. A rasterizer culls its near side, and shows its far side as a rim. A path
// tracer would see only the shell, or else find the object in the shell's shadow.
#pragma once

#include "loader/prepared_asset.h"

namespace raymill {

// Returns the materials whose faces form such a shell. They are nearly closed and face inwards,
// nothing covers them, and most of them lie just above the front of another material's faces.
std::vector<std::uint32_t> find_outline_shells(const PreparedAsset& asset);

}  // namespace raymill
