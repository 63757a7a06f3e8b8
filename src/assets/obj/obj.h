#pragma once

#include <string_view>

#include "assets/file_set.h"

namespace raymill {

// Reads a Wavefront OBJ file's polygons and its material libraries.
Asset load_obj(std::string_view text, FileSet& files);

}  // namespace raymill
