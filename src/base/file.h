// Functions that read input files and hash their contents.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace raymill {

constexpr std::uint64_t kMaxInputBytes = std::uint64_t{8} << 30;

// Throws an InputError unless `path` is a readable regular file. The message gives only the cause,
// so the caller must prefix the file's name.
void require_readable(const std::filesystem::path& path);

// Reads a whole file. Throws like require_readable.
std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes = kMaxInputBytes);

// Returns ".glb" for "Chair.GLB".
std::string lowercase_extension(const std::filesystem::path& path);

std::string describe_errno(int number);

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed = 0);

// Formats a hash as datasets record it: "xxh3:" and 16 hexadecimal digits.
std::string checksum_text(std::uint64_t hash);

}  // namespace raymill
