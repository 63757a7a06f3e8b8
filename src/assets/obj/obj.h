#pragma once

#include <string_view>

#include "assets/file_set.h"

namespace raymill {

// A Wavefront OBJ file's polygons, with its material libraries.
Asset load_obj(std::string_view text, FileSet& files);

}  // namespace raymill
