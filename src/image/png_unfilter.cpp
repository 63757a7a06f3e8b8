#include "image/png_unfilter.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace raymill {
namespace {

static_assert(std::endian::native == std::endian::little);

// Both types hold one pixel from each of a band's four rows.
using BandBytes = std::uint8_t __attribute__((vector_size(16)));
using BandWords = std::uint32_t __attribute__((vector_size(16)));

enum class RowFilter : std::uint8_t { none, sub, up, average, paeth };

BandBytes lane_min(BandBytes a, BandBytes b) { return a < b ? a : b; }
BandBytes lane_max(BandBytes a, BandBytes b) { return a > b ? a : b; }
BandBytes lane_distance(BandBytes a, BandBytes b) { return lane_max(a, b) - lane_min(a, b); }

// Returns the neighbour that is nearest to left + above - corner. Ties go to left, then to above.
BandBytes paeth_predictor(BandBytes left, BandBytes above, BandBytes corner) {
    const BandBytes left_error = lane_distance(above, corner);
    const BandBytes above_error = lane_distance(left, corner);
    // If left and above lie on one side of the corner, the corner's error is the sum of the other
    // two. That sum may not fit in a byte, but it never wins, so 255 can stand for it.
    const auto same_side = std::bit_cast<BandBytes>((left >= corner) == (above >= corner));
    const BandBytes corner_error = lane_distance(left_error, above_error) | same_side;
    const BandBytes nearer = left_error <= above_error ? left : above;
    return lane_min(left_error, above_error) <= corner_error ? nearer : corner;
}

}  // namespace

PngUnfilter::PngUnfilter(std::size_t width, std::size_t pixel_bytes)
    : width_(width), pixel_bytes_(pixel_bytes) {
    for (auto& residuals : residuals_) residuals.resize((width + 2 * kMargin) * pixel_bytes);
    for (auto& pixels : pixels_) pixels.resize(width + 2 * kMargin);
}

bool PngUnfilter::reconstruct(std::span<const std::uint8_t> filtered) {
    const std::size_t pixel_bytes = pixel_bytes_;
    const std::size_t row_bytes = width_ * pixel_bytes;
    BandWords types{};
    std::array<const std::uint8_t*, kBandRows> in{};
    std::array<std::uint32_t*, kBandRows> out{};
    for (std::size_t i = 0; i < kBandRows; ++i) {
        in[i] = &residuals_[i][(kMargin - i) * pixel_bytes];
        out[i] = &pixels_[i][kMargin - i];
        if (i * (1 + row_bytes) >= filtered.size()) continue;
        const std::uint8_t* source = &filtered[i * (1 + row_bytes)];
        if (source[0] > static_cast<std::uint8_t>(RowFilter::paeth)) return false;
        types[i] = source[0];
        std::copy_n(source + 1, row_bytes, &residuals_[i][kMargin * pixel_bytes]);
    }
    const auto rows_with = [&](RowFilter filter) {
        return std::bit_cast<BandBytes>(types == static_cast<std::uint32_t>(filter));
    };
    const BandBytes sub = rows_with(RowFilter::sub);
    const BandBytes up = rows_with(RowFilter::up);
    const BandBytes average = rows_with(RowFilter::average);
    const BandBytes paeth = rows_with(RowFilter::paeth);

    // The previous band's last row is read three pixels ahead of where this band overwrites it.
    const std::uint32_t* previous_row = &pixels_.back()[kMargin];
    BandBytes left{};
    BandBytes corner{};
    for (std::size_t x = 0, end = width_ + kBandRows - 1; x < end; ++x) {
        const auto residual_of = [&](std::size_t i) {
            std::uint32_t word = 0;
            std::memcpy(&word, in[i] + x * pixel_bytes, sizeof(word));
            return word;
        };
        const BandWords residual = {residual_of(0), residual_of(1), residual_of(2), residual_of(3)};
        const BandWords top = {0, 0, 0, previous_row[x]};
        const auto above = std::bit_cast<BandBytes>(
            __builtin_shufflevector(top, std::bit_cast<BandWords>(left), 3, 4, 5, 6));
        const BandBytes mean = (left & above) + ((left ^ above) >> 1);
        left = std::bit_cast<BandBytes>(residual) +
               ((left & sub) | (above & up) | (mean & average)) +
               (paeth_predictor(left, above, corner) & paeth);
        corner = above;
        for (std::size_t i = 0; i < kBandRows; ++i) out[i][x] = std::bit_cast<BandWords>(left)[i];
    }
    return true;
}

}  // namespace raymill
