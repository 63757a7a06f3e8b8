#pragma once

#include <string_view>

#include "assets/asset.h"
#include "assets/file_set.h"

namespace raymill {

// Reads the default scene of a glTF 2.0 file, in text or GLB form.
Asset load_gltf(std::string_view bytes, FileSet& files);

}  // namespace raymill
