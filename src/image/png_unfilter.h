// Reverses the row filters of a PNG image (PNG specification, third edition, section 9).
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace raymill {

// A filter predicts each pixel from its left neighbour, so a single row cannot use SIMD lanes well.
// This class reconstructs a band of four rows together. Each row runs one pixel behind the row
// above it, which makes the four pixels of a step independent of each other.
class PngUnfilter {
  public:
    static constexpr std::size_t kBandRows = 4;

    // A pixel has 1 to 4 bytes.
    PngUnfilter(std::size_t width, std::size_t pixel_bytes);

    // Reconstructs the next 1 to 4 rows of the image; only the last band may have fewer than 4.
    // Each row of `filtered` starts with its filter type. Returns false if a type does not exist.
    bool reconstruct(std::span<const std::uint8_t> filtered);

    // Returns a row of the latest band. A pixel's bytes fill its word from the lowest byte up, and
    // the word's other bytes are arbitrary.
    std::span<const std::uint32_t> row(std::size_t index) const {
        return {&pixels_[index][kMargin], width_};
    }

  private:
    // Rows have this many extra pixels at each end, so that the staggered steps need no tests.
    static constexpr std::size_t kMargin = 2 * kBandRows;

    std::size_t width_;
    std::size_t pixel_bytes_;
    std::array<std::vector<std::uint8_t>, kBandRows> residuals_;
    std::array<std::vector<std::uint32_t>, kBandRows> pixels_;
};

}  // namespace raymill
