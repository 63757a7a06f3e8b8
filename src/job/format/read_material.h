#pragma once

#include "job/schema/node.h"

namespace raymill {

// One edit for each key of a checked material. The files of its textures are added to `textures`.
std::vector<MaterialEdit> read_material(const JobNode& material, std::vector<InputFile>& textures);

}  // namespace raymill
