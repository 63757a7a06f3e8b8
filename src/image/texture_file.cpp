#include "image/texture_file.h"

#include <spng.h>
#include <turbojpeg.h>
#include <webp/decode.h>

#include <algorithm>
#include <climits>
#include <memory>
#include <string>

#include "base/error.h"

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

// No file of a format packs more than `pixels_per_byte`, so a larger claim is refused unread.
template <class Value = std::uint8_t>
Image<Value> allocate(std::int64_t width, std::int64_t height, std::string_view bytes,
                      std::int64_t pixels_per_byte) {
    check_image_size(width, height);
    if (width * height / pixels_per_byte > std::ssize(bytes)) {
        throw InputError("is truncated: it is too short for the size that it claims");
    }
    return {static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

template <class Value>
Image<Value> decode_png(std::string_view bytes) {
    const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> context(spng_ctx_new(0), spng_ctx_free);
    const auto check = [](int error) {
        if (error != 0) fail("PNG", spng_strerror(error));
    };
    spng_ihdr header{};
    check(spng_set_png_buffer(context.get(), bytes.data(), bytes.size()));
    check(spng_set_chunk_limits(context.get(), 64 << 20, 128 << 20));
    check(spng_get_ihdr(context.get(), &header));
    Image<Value> image =
        allocate<Value>(header.width, header.height, bytes, 1032 * 8 / header.bit_depth);
    check(spng_decode_image(context.get(), image.values.data(), image.values.size() * sizeof(Value),
                            sizeof(Value) == 1 ? SPNG_FMT_RGBA8 : SPNG_FMT_RGBA16,
                            SPNG_DECODE_TRNS));
    return image;
}

ByteImage decode_jpeg(std::string_view bytes) {
    const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
    // Stray bytes between markers are common and harmless. Data that ends early is neither.
    const auto check = [&](int result) {
        if (result == 0) return;
        const char* cause = tjGetErrorStr2(decoder.get());
        if (tjGetErrorCode(decoder.get()) == TJERR_FATAL ||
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

ByteImage decode_with_stb(std::string_view bytes) {
    const auto size = static_cast<int>(std::min<std::size_t>(bytes.size(), INT_MAX));
    int width = 0;
    int height = 0;
    int channels = 0;
    if (stbi_info_from_memory(data_of(bytes), size, &width, &height, &channels) == 0) {
        throw InputError("is not a PNG, JPEG, WebP, BMP, GIF or TGA image");
    }
    ByteImage image = allocate(width, std::abs(std::int64_t{height}), bytes,
                               bytes.starts_with("GIF") ? 4096 : 64);

    // stb reads past the end without a word. So it is given zeros there, and asked how far it read.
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
    if (bytes.starts_with("\x89PNG")) return decode_png<std::uint8_t>(bytes);
    if (bytes.starts_with("\xff\xd8")) return decode_jpeg(bytes);
    if (bytes.starts_with("RIFF")) return decode_webp(bytes);
    return decode_with_stb(bytes);
}

Image<std::uint16_t> decode_deep_png(std::string_view bytes) {
    return decode_png<std::uint16_t>(bytes);
}

bool has_transparency(const ByteImage& image) {
    for (std::size_t i = 3; i < image.values.size(); i += 4) {
        if (image.values[i] != 255) return true;
    }
    return false;
}

}  // namespace raymill
