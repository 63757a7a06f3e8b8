#pragma once

#include <string_view>

#include "assets/asset.h"

namespace raymill {

// Refuses a file whose header is beyond the limits. `start` is the first part of the file.
void check_off_header(std::string_view start);

// Reads an ASCII file in Geomview's Object File Format, with any of the prefixes ST, C, N, 4 and n.
Asset load_off(std::string_view bytes);

}  // namespace raymill
