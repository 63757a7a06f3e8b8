#pragma once

#include <string_view>

#include "assets/file_set.h"
#include "model/mesh_formats.h"

namespace raymill {

// Refuses a file that is too large for Assimp, which counts bytes in 32 bits.
void check_assimp_file_size(std::uint64_t file_size);

// Reads an FBX or DAE file. Each states its own unit and axes. The asset is in metres, with +Z up
// if the file has it so, and otherwise turned so that +Y is up.
Asset load_with_assimp(std::string_view bytes, MeshFormat format, FileSet& files);

}  // namespace raymill
