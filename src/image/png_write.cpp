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
namespace {

std::string encode_bytes(const PassImage& image, const std::uint8_t* bytes) {
    // Left to itself, stb tries all five filters on every row. "Sub" is the cheapest that helps.
    [[maybe_unused]] static const int filter = stbi_write_force_png_filter = 1;
    std::string file;
    const auto append = [](void* target, void* piece, int size) {
        static_cast<std::string*>(target)->append(static_cast<const char*>(piece),
                                                  static_cast<std::size_t>(size));
    };
    if (stbi_write_png_to_func(append, &file, static_cast<int>(image.width),
                               static_cast<int>(image.height),
                               static_cast<int>(image.pixel_bytes()), bytes, 0) == 0) {
        throw RunError("cannot encode PNG: out of memory");
    }
    return file;
}

// stb writes only 8 bits. But 16-bit grey has the same rows and filters as 8-bit grey with alpha,
// so only the header has to be patched.
std::string encode_words(const PassImage& image) {
    std::vector<std::uint8_t> big_endian(image.bytes.size());
    const auto* words = image.values<std::uint16_t>();
    for (std::size_t i = 0; i < image.pixel_count(); ++i) {
        big_endian[2 * i] = static_cast<std::uint8_t>(words[i] >> 8);
        big_endian[2 * i + 1] = static_cast<std::uint8_t>(words[i]);
    }
    std::string file = encode_bytes(image, big_endian.data());
    constexpr std::size_t kHeader = 12, kBitDepth = 24, kColorType = 25, kCrc = 29;
    file[kBitDepth] = 16;
    file[kColorType] = 0;
    const std::uint32_t crc = libdeflate_crc32(0, &file[kHeader], kCrc - kHeader);
    for (std::size_t i = 0; i < 4; ++i) file[kCrc + i] = static_cast<char>(crc >> (24 - 8 * i));
    return file;
}

}  // namespace

std::string encode_png(const PassImage& image) {
    return image.type == SampleType::word ? encode_words(image)
                                          : encode_bytes(image, image.bytes.data());
}

}  // namespace raymill
