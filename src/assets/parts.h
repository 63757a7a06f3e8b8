// A part is a node with a mesh, or an object or group of an OBJ file.
#pragma once

#include "assets/asset.h"
#include "model/scene_description.h"

namespace raymill {

// Leaves in `part_names` just the parts that have faces, in the byte order of their names and then
// in the file's order. A part's id is then its index plus 1.
void number_parts(Asset& asset);

// Appends a placed mesh to `whole`, and gives each new face its part.
void append_with_parts(Mesh& whole, const Mesh& mesh, const Placement& placement);

// In the pattern, `*` stands for any text and `?` for one character.
bool matches_part(const std::string& pattern, const std::string& name);

}  // namespace raymill
