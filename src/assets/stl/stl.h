#pragma once

#include <string_view>

#include "assets/asset.h"

namespace raymill {

// Reads an ASCII or binary STL file. The facets' stored normals are so often wrong that the winding
// is used instead.
Asset load_stl(std::string_view bytes);

}  // namespace raymill
