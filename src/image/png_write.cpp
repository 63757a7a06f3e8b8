#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "image/deflate.h"
#include "image/png.h"

namespace raymill {
namespace {

// stb frees what this returns.
unsigned char* deflate_for_stb(const unsigned char* bytes, int size, int* packed_size,
                               int /*quality*/) {
    const std::vector<std::uint8_t> packed = deflate({bytes, static_cast<std::size_t>(size)});
    auto* copy = static_cast<unsigned char*>(std::malloc(packed.size()));
    if (copy != nullptr) std::memcpy(copy, packed.data(), packed.size());
    *packed_size = static_cast<int>(packed.size());
    return copy;
}

}  // namespace
}  // namespace raymill

#include <libdeflate.h>

#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#define STBI_WRITE_NO_STDIO
#define STBIW_ZLIB_COMPRESS raymill::deflate_for_stb
#define STBIW_CRC32(bytes, size) libdeflate_crc32(0, bytes, static_cast<std::size_t>(size))
#include <stb_image_write.h>

namespace raymill {

std::string encode_png(const ByteImage& image) {
    // Left to itself, stb tries all five filters on every row. "Sub" is the cheapest that helps.
    [[maybe_unused]] static const int filter = stbi_write_force_png_filter = 1;
    std::string file;
    const auto append = [](void* target, void* bytes, int size) {
        static_cast<std::string*>(target)->append(static_cast<const char*>(bytes),
                                                  static_cast<std::size_t>(size));
    };
    if (stbi_write_png_to_func(append, &file, static_cast<int>(image.width),
                               static_cast<int>(image.height), 4, image.values.data(), 0) == 0) {
        throw RunError("cannot encode PNG: out of memory");
    }
    return file;
}

}  // namespace raymill
