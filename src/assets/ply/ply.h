#pragma once

#include <string_view>

#include "assets/file_set.h"

namespace raymill {

// Refuses a file whose header is beyond the limits. `start` is the first part of the file.
void check_ply_header(std::string_view start, std::uint64_t file_size);

// Reads a PLY file. It may be ASCII or binary in either byte order, with any property types and any
// order of elements.
Asset load_ply(std::string_view bytes, FileSet& files);

}  // namespace raymill
