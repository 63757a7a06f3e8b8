// Reading input files, and naming bytes by their content.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace raymill {

constexpr std::uint64_t kMaxInputBytes = std::uint64_t{8} << 30;

// Throws an InputError with the cause alone, for the caller to put a name before, unless `path` is
// a regular file that can be read.
void require_readable(const std::filesystem::path& path);

// The whole of a file. Throws like require_readable.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes = kMaxInputBytes);

// ".glb" for "Chair.GLB".
std::string lowercase_extension(const std::filesystem::path& path);

std::string describe_errno(int number);

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

// The form in which datasets record a hash: "xxh3:" and 16 hexadecimal digits.
std::string checksum_text(std::uint64_t hash);

}  // namespace raymill
