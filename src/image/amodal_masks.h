#pragma once

#include <vector>

#include "kernels/film/amodal_tile.h"

namespace raymill {

// The amodal masks of one frame. An object without a tile covers no pixel.
struct AmodalMasks {
    std::vector<AmodalTile> tiles;  // in the order of their labels
    std::vector<std::uint32_t> words;

    std::uint32_t word_count() const { return tiles.empty() ? 0 : tiles.back().end_word(); }
};

}  // namespace raymill
