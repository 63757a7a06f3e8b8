#include "image/texture_file.h"

#include <spng.h>
#include <turbojpeg.h>

#include "support/gltf.h"

namespace raymill::test {
namespace {

std::string make_jpeg(const Rgba& color, int subsampling) {
    const std::vector<Rgba> texels(std::size_t{64} * 64, color);
    const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    tjCompress2(encoder.get(), texels[0].data(), 64, 0, 64, TJPF_RGBA, &bytes, &size, subsampling,
                100, 0);
    std::string file(reinterpret_cast<const char*>(bytes), size);
    tjFree(bytes);
    return file;
}

std::string make_grey_png(std::uint32_t side, const std::string& samples, std::uint8_t bits) {
    const std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> context(spng_ctx_new(SPNG_CTX_ENCODER),
                                                                 spng_ctx_free);
    spng_ihdr header{side, side, bits, SPNG_COLOR_TYPE_GRAYSCALE};
    spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(context.get(), &header);
    spng_encode_image(context.get(), samples.data(), samples.size(), SPNG_FMT_PNG,
                      SPNG_ENCODE_FINALIZE);
    std::size_t size = 0;
    int error = 0;
    const std::unique_ptr<void, void (*)(void*)> bytes(
        spng_get_png_buffer(context.get(), &size, &error), std::free);
    return {static_cast<const char*>(bytes.get()), size};
}

Double3 first_texel(const std::string& file) {
    const ByteImage image = decode_texture(file);
    CHECK(image.values.at(3) == 255);
    return {1.0 * image.values[0], 1.0 * image.values[1], 1.0 * image.values[2]};
}

TEST_CASE("textures decode to RGBA from JPEG, deep grey PNG and TGA") {
    CHECK(first_texel(make_jpeg({200, 100, 50}, TJSAMP_420)) == near({200, 100, 50}, 2));
    CHECK(first_texel(make_jpeg({90, 90, 90}, TJSAMP_GRAY)) == near(grey(90), 1));
    CHECK(first_texel(make_grey_png(1, "\x55\x55", 16)) == grey(0x55));
    CHECK(first_texel(bytes_of<std::uint8_t>({0, 0, 2, 0, 0, 0,  0, 0, 0, 0, 0,
                                              0, 1, 0, 1, 0, 24, 0, 3, 2, 1})) == Double3{1, 2, 3});
}

TEST_CASE("a texture that is cut short or is no image is refused, before any large allocation") {
    const std::string jpeg = make_jpeg({200, 100, 50}, TJSAMP_444);
    for (std::size_t size = 0; size < jpeg.size() - 2; size += 11) {
        CHECK(refusal([&] { decode_texture(jpeg.substr(0, size)); }) != "accepted");
    }
    const std::string png = make_grey_png(2048, std::string(std::size_t{2048} * 2048, 'x'), 8);
    CHECK(refusal([&] { decode_texture(png.substr(0, 100)); }) ==
          has("too short for the size that it claims"));
    const std::string tga =
        bytes_of<std::uint8_t>({0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 16, 0, 16, 0, 24, 0}) +
        std::string(768, 'x');
    const std::string bmp = "BM" +
                            bytes_of({822, 0, 54, 40, 16, 16, 0x180001, 0, 768, 0, 0, 0, 0}) +
                            std::string(768, 'x');
    for (const std::string& whole : {tga, bmp}) {
        CHECK(first_texel(whole) == grey('x'));
        for (const std::size_t lost : {1u, 500u})
            CHECK(refusal([&] { decode_texture(whole.substr(0, whole.size() - lost)); }) ==
                  "is truncated");
    }
    CHECK(refusal([] { decode_texture("<html>not found</html>"); }) == has("is not a PNG, JPEG"));
}

}  // namespace
}  // namespace raymill::test
