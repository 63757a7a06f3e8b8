// Recognises the maps of a material by the names that ambientCG and Poly Haven give them.
#pragma once

#include <filesystem>
#include <map>

#include "model/material.h"

namespace raymill {

struct FolderMap {
    std::string file;  // relative to the folder
    std::uint8_t channel = 0;
    bool is_green_down = false;
};

struct MaterialFolder {
    std::map<Property, FolderMap> maps;
    std::multimap<Property, std::string> warnings;  // about files that may be meant for a property
};

// Throws an InputError with the cause if the folder cannot be read, or has no colour map.
MaterialFolder find_material_maps(const std::filesystem::path& folder);

}  // namespace raymill
