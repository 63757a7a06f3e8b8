#include "base/file.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <fstream>

#include "base/error.h"
#include "base/large_array.h"
#include "base/text.h"

namespace raymill {

void require_readable(const std::filesystem::path& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0) {
        throw InputError(describe_errno(errno));
    }
    if (S_ISDIR(status.st_mode)) throw InputError("is a folder, not a file");
    // Opening a pipe or reading a device could block for ever.
    if (!S_ISREG(status.st_mode)) throw InputError("is not a regular file");
}

std::string read_file(const std::filesystem::path& path, std::uint64_t max_bytes) {
    require_readable(path);
    std::ifstream stream(path, std::ios::binary | std::ios::ate);
    const std::streamoff size = stream.tellg();
    if (size < 0) throw InputError(describe_errno(errno));
    if (static_cast<std::uint64_t>(size) > max_bytes) {
        throw InputError(fmt::format("has {} bytes; the limit is {}", size, max_bytes));
    }
    std::string bytes;
    resize_large(bytes, static_cast<std::size_t>(size));
    if (!stream.seekg(0).read(bytes.data(), size)) throw InputError("could not be read to its end");
    return bytes;
}

std::string lowercase_extension(const std::filesystem::path& path) {
    return lowercase(path.extension().string());
}

std::string describe_errno(int number) { return std::generic_category().message(number); }

std::uint64_t hash_bytes(std::string_view bytes, std::uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string checksum_text(std::uint64_t hash) { return fmt::format("xxh3:{:016x}", hash); }

}  // namespace raymill
