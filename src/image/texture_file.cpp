#include "image/texture_file.h"

#include <turbojpeg.h>
#include <webp/decode.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/failed_download.h"
#include "image/claimed_size.h"
#include "image/float_texture.h"
#include "image/png_read.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC

#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_ONLY_TGA
#include <stb_image.h>

namespace raymill {
namespace {

const std::uint8_t* data_of(std::string_view bytes) {
    return reinterpret_cast<const std::uint8_t*>(bytes.data());
}

[[noreturn]] void fail(const char* format, const char* cause) {
    throw InputError(std::string("is not a readable ") + format + " image: " + cause);
}

ByteImage allocate(std::int64_t width, std::int64_t height, std::string_view bytes,
                   std::int64_t pixels_per_byte) {
    check_size_fits_file(width, height, bytes, pixels_per_byte);
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

enum class JpegWarnings { tolerated, refused };

ByteImage decode_jpeg(std::string_view bytes, JpegWarnings warnings) {
    const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
    // Stray bytes between markers are common and harmless. Data that ends early is an error.
    const auto check = [&](int result) {
        if (result == 0) return;
        const char* cause = tjGetErrorStr2(decoder.get());
        if (tjGetErrorCode(decoder.get()) == TJERR_FATAL || warnings == JpegWarnings::refused ||
            std::string_view(cause).find("remature") != std::string_view::npos) {
            fail("JPEG", cause);
        }
    };
    int width = 0;
    int height = 0;
    int subsampling = 0;
    int space = 0;
    // This call also fails on an unusual subsampling, which decodes all the same.
    const int result = tjDecompressHeader3(decoder.get(), data_of(bytes), bytes.size(), &width,
                                           &height, &subsampling, &space);
    if (width == 0) check(result);
    ByteImage image = allocate(width, height, bytes, 1024);
    const bool inks = space == TJCS_CMYK || space == TJCS_YCCK;
    check(tjDecompress2(decoder.get(), data_of(bytes), bytes.size(), image.values.data(), width, 0,
                        height, inks ? TJPF_CMYK : TJPF_RGBA, TJFLAG_LIMITSCANS));
    for (std::size_t i = 0; inks && i < image.values.size(); i += 4) {
        std::uint8_t* texel = &image.values[i];  // Adobe stores the inks inverted
        for (int c = 0; c < 3; ++c) texel[c] = static_cast<std::uint8_t>(texel[c] * texel[3] / 255);
        texel[3] = 255;
    }
    return image;
}

// Some files are whole but for their end marker. With the marker added they decode without a
// warning, whereas a file that lacks pixels, or that ends in zeros instead, does not.
ByteImage decode_jpeg(std::string_view bytes) {
    constexpr std::string_view kEndMarker = "\xff\xd9";
    try {
        return decode_jpeg(bytes, JpegWarnings::tolerated);
    } catch (const InputError&) {
        if (bytes.ends_with(kEndMarker)) throw;
        return decode_jpeg(std::string(bytes).append(kEndMarker), JpegWarnings::refused);
    }
}

ByteImage decode_webp(std::string_view bytes) {
    int width = 0;
    int height = 0;
    if (WebPGetInfo(data_of(bytes), bytes.size(), &width, &height) == 0) fail("WebP", "bad header");
    ByteImage image = allocate(width, height, bytes, 1 << 20);
    if (WebPDecodeRGBAInto(data_of(bytes), bytes.size(), image.values.data(), image.values.size(),
                           4 * width) == nullptr) {
        fail("WebP", "it is truncated or damaged");
    }
    return image;
}

// A zero ends a GIF file's pixels, so stb takes a zero tail for the end of the image. A whole file
// ends in that one zero and a semicolon.
void refuse_zeroed_gif(std::string_view bytes) {
    constexpr std::size_t kLongestPadding = 16;
    const std::size_t zeros = count_trailing_zeros(bytes);
    bytes.remove_suffix(zeros);
    if (zeros > kLongestPadding && !bytes.ends_with(std::string_view("\0;", 2)))
        throw zero_bytes_error();
}

ByteImage decode_with_stb(std::string_view bytes) {
    const auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
    int width = 0;
    int height = 0;
    int channels = 0;
    if (stbi_info_from_memory(data_of(bytes), size, &width, &height, &channels) == 0) {
        throw InputError("is not a PNG, JPEG, WebP, BMP, GIF, TGA, EXR or HDR image");
    }
    ByteImage image = allocate(width, std::abs(std::int64_t{height}), bytes,
                               bytes.starts_with("GIF") ? 4096 : 64);

    // stb does not report a read past the end of the file. So the file is padded with zeros, and
    // the stream's position afterwards shows whether stb read any of them.
    std::string padded(bytes);
    padded.resize(bytes.size() + 2 * image.values.size() + 4096);
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream(
        fmemopen(padded.data(), padded.size(), "r"), std::fclose);
    if (!stream) throw std::bad_alloc();
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_file(stream.get(), &width, &height, &channels, 4), stbi_image_free);
    if (std::ftell(stream.get()) > std::ssize(bytes)) throw InputError("is truncated");
    if (!pixels || std::int64_t{width} * height != static_cast<std::int64_t>(image.pixel_count())) {
        fail("BMP, GIF or TGA", "it is damaged");
    }
    std::copy_n(pixels.get(), image.values.size(), image.values.begin());
    return image;
}

}  // namespace

ByteImage decode_texture(std::string_view bytes) {
    if (bytes.starts_with("\x89PNG")) return decode_png(bytes);
    if (bytes.starts_with("\xff\xd8")) return decode_jpeg(bytes);
    if (bytes.starts_with("RIFF")) return decode_webp(bytes);
    if (is_float_image(bytes)) return quantize(decode_float_image(bytes), TexelEncoding::srgb);
    if (bytes.starts_with("GIF8")) refuse_zeroed_gif(bytes);
    return decode_with_stb(bytes);
}

Image<std::uint16_t> decode_deep_png(std::string_view bytes) { return decode_png_16(bytes); }

bool has_transparency(const ByteImage& image) {
    for (std::size_t y = 0; y < image.height; ++y) {
        // The compiler vectorises this loop because it has no early exit.
        const std::uint8_t* row = image.values.data() + 4 * y * image.width;
        std::uint8_t common_bits = 255;
        for (std::size_t x = 0; x < image.width; ++x) common_bits &= row[4 * x + 3];
        if (common_bits != 255) return true;
    }
    return false;
}

}  // namespace raymill
