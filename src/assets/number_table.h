#pragma once

#include <vector>

#include "base/affine.h"

namespace raymill {

// Rows of numbers, such as the elements of a glTF accessor, converted to doubles.
struct NumberTable {
    std::size_t columns = 1;
    std::vector<double> values;

    std::size_t rows() const { return values.size() / columns; }
    const double* row(std::size_t index) const { return &values[index * columns]; }
    Double3 vector(std::size_t index) const {
        return {row(index)[0], row(index)[1], row(index)[2]};
    }
};

}  // namespace raymill
