// Checks a caller's array of floats, and converts it to the rows of four that the kernels read.
#pragma once

#include "kernels/sampling/sobol.h"

namespace raymill {

// A row is a texel, or the colour of a vertex.
struct FloatRows {
    const float* values;
    uint64_t count;
    uint32_t channels;  // 1 or 3

    Vec4* converted;  // may be null
    Vec3 offset;      // is added to the converted rows
};

// What is known of some rows. The result of merging depends on the order only in `total`.
struct RowSummary {
    float least = kFarthest, most = -kFarthest;
    uint64_t not_finite = 0;
    uint64_t hash = 0;
    double total = 0;

    RM_FUNCTION void merge(const RowSummary& other) {
        least = minimum(least, other.least);
        most = maximum(most, other.most);
        not_finite += other.not_finite;
        hash += other.hash;
        total += other.total;
    }
};

RM_FUNCTION void convert_row(const FloatRows& rows, uint64_t row, RowSummary& summary) {
    const auto read = [&](uint64_t index) {
        const float value = rows.values[index];
        const uint64_t bits = reinterpret_bits<uint32_t>(value);
        summary.merge({value, value, fabsf(value) < kFarthest ? 0u : 1u,
                       mix_bits((index + 1) * 0x9e3779b97f4a7c15u + bits),
                       static_cast<double>(value)});
        return value;
    };
    const uint64_t first = row * rows.channels;
    const Vec3 value = rows.channels == 1 ? splat(read(first))
                                          : Vec3{read(first), read(first + 1), read(first + 2)};
    if (rows.converted != nullptr) rows.converted[row] = {value + rows.offset, 1};
}

}  // namespace raymill
