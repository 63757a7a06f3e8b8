#pragma once

#include <string_view>

#include "assets/file_set.h"

namespace raymill {

// Reads a PLY file. It may be ASCII or binary in either byte order, with any property types and any
// order of elements.
Asset load_ply(std::string_view bytes, FileSet& files);

}  // namespace raymill
