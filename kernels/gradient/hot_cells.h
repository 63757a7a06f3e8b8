// A sun gets most of a map's light samples, and atomics on one address run one at a time. So the
// cells that are sampled most have sums of their own, in several copies, which are merged into the
// map's sums after each wave.
//
// Each entry of a small table goes to the first cell that asks for it, which is likely to be the
// one that asks most often. The sums are integers, so the result does not depend on which cell won.
#pragma once

#include "kernels/gradient/sums.h"
#include "kernels/lights/environment.h"

namespace raymill {

// Returns the texels at the corners of a point's cell.
RM_FUNCTION Footprint footprint_of(const Environment& map, uint32_t column, uint32_t row,
                                   Vec2 point) {
    return {column == 0 ? map.width - 1 : column - 1, column, row == 0 ? 0 : row - 1,
            row < map.height ? row : map.height - 1, point};
}

// All of it must be 0 when a wave's replay starts.
class alignas(128) HotCells {
  public:
    // Cells compete for an entry only if they are a multiple of kSide apart on both axes.
    static constexpr uint32_t kSide = 16;
    static constexpr uint32_t kEntries = kSide * kSide;
    static constexpr uint32_t kCorners = 4 * kEntries;

    // Makes `texels` those of the cell's entry, unless another cell has that.
    RM_FUNCTION void redirect(BilinearSums& texels, const Environment& map, const MapPoint& at,
                              uint32_t copy) {
        const uint32_t entry = at.row % kSide * kSide + at.column % kSide;
        if (!atomic_claim(owners_ + entry, at.row * map.width + at.column + 1)) return;
        texels = {sums_[copy][4 * entry], kRow, 2 * kRow, at.point};
    }

    // Adds one of the kCorners to the sums of the map.
    RM_FUNCTION void merge(uint32_t corner, const Environment& map, FixedSum* map_sums) const {
        if (owners_[corner / 4] == 0) return;
        const uint32_t cell = owners_[corner / 4] - 1;
        const BilinearSums texels = texel_sums<3>(
            map_sums, map.width, footprint_of(map, cell % map.width, cell / map.width, {}));
        for (uint32_t channel = 0; channel < 3; ++channel) {
            FixedSum total = 0;
            for (const auto& copy : sums_) total += copy[corner][channel];
            add_term(texels.at(corner % 4) + channel, total);
        }
    }

  private:
    static constexpr int kRow = sums_per_row(3);

    FixedSum sums_[kSumCopies][kCorners][kRow];
    uint32_t owners_[kEntries];  // a cell's index + 1
};

}  // namespace raymill
