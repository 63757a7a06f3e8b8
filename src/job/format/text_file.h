#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace raymill {

// A file that a person may have saved, as UTF-8 without a byte-order mark. It may be UTF-16 in
// either byte order, with a mark or without. Throws like read_file.
std::string read_text_file(const std::filesystem::path& path, std::uint64_t max_bytes);

}  // namespace raymill
