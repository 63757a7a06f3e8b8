// Amodal masks show each object as if it were alone. They are bits in rectangles of a canvas, which
// has the image in its middle and reaches one image beyond each edge.
#pragma once

#include "kernels/math/platform.h"

namespace raymill {

constexpr uint32_t kRowsPerWord = 32;

// The part of the canvas that one object may cover. Its words run down each column, and then go on
// with the next column. A word has its top pixel in its lowest bit.
struct AmodalTile {
    uint32_t label;     // the object's index among the scene's objects
    int32_t left, top;  // in the image's pixels
    uint32_t width, height;
    uint32_t first_word;

    RM_FUNCTION uint32_t words_per_column() const {
        return (height + kRowsPerWord - 1) / kRowsPerWord;
    }
    RM_FUNCTION uint32_t end_word() const { return first_word + width * words_per_column(); }
};

// The tiles are in the order of their words, which have no gaps.
struct AmodalView {
    const AmodalTile* tiles;
    uint32_t tile_count;
    uint32_t word_count;
    uint32_t* words;
};

}  // namespace raymill
