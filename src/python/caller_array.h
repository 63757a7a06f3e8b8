// What Python hands over in a call.
#pragma once

#include <fmt/format.h>

#include <map>
#include <numeric>
#include <string>

#include "base/error.h"
#include "render/device_arrays.h"

namespace raymill {

// Contiguous memory, whose type follows from its key: float32, int32 for faces and ids, and float64
// for cameras.
struct CallerArray {
    ArrayAddress address;
    std::vector<std::size_t> shape;

    // Arrays with the same number, other than 0, are known to have the same contents.
    std::uint64_t version = 0;

    std::size_t size() const {
        return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies<>());
    }

    [[noreturn]] void refuse_shape(const std::string& wanted) const {
        throw InputError(
            fmt::format("must have the shape {}, not [{}]", wanted, fmt::join(shape, ", ")));
    }
};

using CallerArrays = std::map<std::string, CallerArray>;

// The values of one scene, or the cameras of a call, by their keys.
struct CallerValues {
    std::map<std::string, std::string> texts;  // JSON
    CallerArrays arrays;
};

}  // namespace raymill
