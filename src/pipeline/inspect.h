#pragma once

#include <string>

#include "assets/asset.h"

namespace raymill {

// What a mesh file holds, as JSON. Throws the InputError that rendering it would.
std::string inspect_asset(const std::filesystem::path& file, const LoadOptions& options);

}  // namespace raymill
