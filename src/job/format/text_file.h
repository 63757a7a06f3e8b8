#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace raymill {

// Reads a text file as UTF-8 without a byte-order mark. The file may also be UTF-16 in either byte
// order, with or without a mark. Throws like read_file.
std::string read_text_file(const std::filesystem::path& path, std::uint64_t max_bytes);

}  // namespace raymill
