#pragma once

#include <string_view>

#include "assets/asset.h"

namespace raymill {

// Refuses a file whose header is beyond the limits. `start` is the first part of the file.
void check_stl_header(std::string_view start, std::uint64_t file_size);

// Reads an ASCII or binary STL file. The facets' stored normals are so often wrong that the winding
// is used instead.
Asset load_stl(std::string_view bytes);

}  // namespace raymill
