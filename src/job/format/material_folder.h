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

// Throws an InputError with the cause if the folder cannot be read, or has no colour map.
std::map<Property, FolderMap> find_material_maps(const std::filesystem::path& folder);

}  // namespace raymill
