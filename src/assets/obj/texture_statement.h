#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/material.h"

namespace raymill {

// What follows a keyword such as "map_Kd" in an MTL file.
struct TextureStatement {
    std::string file;
    TextureUse use;
    double bump_scale = 1;
    bool has_type = false;  // "-type" marks an image of the surroundings, such as a sphere map
};

// Parses a map's file name and its options, which may stand on either side of the name, as in
// "-s 2 2 my texture.png -clamp on". The options change a copy of `use`.
TextureStatement parse_texture(std::string_view text, const TextureUse& use);

// Removes up to three leading numbers from `text`.
std::vector<double> take_numbers(std::string_view& text);

}  // namespace raymill
