#pragma once

#include "assets/gltf/document.h"
#include "base/affine.h"

namespace raymill::gltf {

// An accessor's elements, unpacked.
struct Table {
    std::size_t columns = 1;
    std::vector<double> values;

    std::size_t rows() const { return values.size() / columns; }
    const double* row(std::size_t index) const { return &values[index * columns]; }
    Double3 vector(std::size_t index) const {
        return {row(index)[0], row(index)[1], row(index)[2]};
    }
};

// Reads the accessor whose index `reference` holds, whatever its component type, and whether it is
// interleaved, normalised or sparse. Its elements must have at least `columns` components.
Table read_accessor(Document& document, const Value& reference, std::size_t columns);

// Turns integers into fractions if the accessor says that they are normalised.
void apply_normalization(const Value& accessor, Table& table);

}  // namespace raymill::gltf
