// NumPy's file format, version 1.0.
#pragma once

#include <map>
#include <span>
#include <string>

namespace raymill {

// `type` is NumPy's name for the type of the values, such as "<f4". The last axis is the fastest.
std::string encode_npy(std::string_view type, std::span<const std::size_t> shape,
                       std::span<const std::byte> values);

// Returns the values of a file that encode_npy made with this type and shape. Throws an InputError
// for any other file.
std::string_view npy_values(std::string_view file, std::string_view type,
                            std::span<const std::size_t> shape, std::size_t bytes_each);

// Packs such files by their arrays' names, without compression. Throws an InputError for 4 GiB or
// more.
std::string encode_npz(const std::map<std::string, std::string>& arrays);

}  // namespace raymill
