#include "image/texture_file.h"

#include <spng.h>
#include <turbojpeg.h>

#include <random>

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

using SpngContext = std::unique_ptr<spng_ctx, void (*)(spng_ctx*)>;

// `configure` may add chunks and set the encoder's options.
std::string encode_with_spng(spng_ihdr header, const std::string& samples,
                             const std::function<void(spng_ctx*)>& configure = {}) {
    const SpngContext context(spng_ctx_new(SPNG_CTX_ENCODER), spng_ctx_free);
    spng_set_option(context.get(), SPNG_ENCODE_TO_BUFFER, 1);
    spng_set_ihdr(context.get(), &header);
    if (configure) configure(context.get());
    REQUIRE(spng_encode_image(context.get(), samples.data(), samples.size(), SPNG_FMT_PNG,
                              SPNG_ENCODE_FINALIZE) == 0);
    std::size_t size = 0;
    int error = 0;
    const std::unique_ptr<void, void (*)(void*)> bytes(
        spng_get_png_buffer(context.get(), &size, &error), std::free);
    return {static_cast<const char*>(bytes.get()), size};
}

std::string make_grey_png(std::uint32_t side, const std::string& samples, std::uint8_t bits) {
    return encode_with_spng({side, side, bits, SPNG_COLOR_TYPE_GRAYSCALE}, samples);
}

// Makes a PNG file of noise. Half of the samples are 0 to 3, so that Paeth's predictor meets ties.
std::string make_noisy_png(const spng_ihdr& header, int filters, bool transparent) {
    constexpr std::array<std::size_t, 7> kChannels = {1, 0, 3, 1, 2, 0, 4};  // by colour type
    std::mt19937 random(header.width);
    std::string samples(kChannels.at(header.color_type) * header.width * header.height, '\0');
    for (char& sample : samples) sample = static_cast<char>(random() % (random() % 2 ? 4 : 256));
    return encode_with_spng(header, samples, [&](spng_ctx* context) {
        spng_set_option(context, SPNG_FILTER_CHOICE, filters);
        spng_plte palette{200};  // some samples lie beyond it
        for (std::uint8_t i = 0; i < 200; ++i) palette.entries[i] = {i, 7, std::uint8_t(~i)};
        if (header.color_type == SPNG_COLOR_TYPE_INDEXED) spng_set_plte(context, &palette);
        spng_trns trns{1, 1, 1, 1, 3, {0, 50, 100}};
        if (transparent) spng_set_trns(context, &trns);
    });
}

// Both functions return the pixels' bytes, or else the message of the refusal.
std::string outcome_with_spng(const std::string& file) {
    const SpngContext context(spng_ctx_new(0), spng_ctx_free);
    spng_set_png_buffer(context.get(), file.data(), file.size());
    std::size_t size = 0;
    int error = spng_decoded_image_size(context.get(), SPNG_FMT_RGBA8, &size);
    std::string pixels(size, '\0');
    if (error == 0)
        error =
            spng_decode_image(context.get(), pixels.data(), size, SPNG_FMT_RGBA8, SPNG_DECODE_TRNS);
    return error == 0 ? pixels
                      : std::string("is not a readable PNG image: ") + spng_strerror(error);
}

std::string outcome_with_raymill(const std::string& file) {
    ByteImage image;
    const std::string message = refusal([&] { image = decode_texture(file); });
    return message == "accepted" ? std::string(image.values.begin(), image.values.end()) : message;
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

TEST_CASE("PNG files of every colour type and filter decode to the pixels that libspng gives") {
    // The widest image fills several IDAT chunks.
    for (const auto& [width, height] :
         {std::pair{1u, 1u}, {1u, 9u}, {2u, 4u}, {7u, 6u}, {900u, 23u}}) {
        for (const std::uint8_t type : std::array<std::uint8_t, 5>{0, 2, 3, 4, 6}) {
            for (const int filters :
                 {SPNG_FILTER_CHOICE_NONE, SPNG_FILTER_CHOICE_SUB, SPNG_FILTER_CHOICE_UP,
                  SPNG_FILTER_CHOICE_AVG, SPNG_FILTER_CHOICE_PAETH, SPNG_FILTER_CHOICE_ALL}) {
                for (const bool transparent : {false, true}) {
                    const std::string file =
                        make_noisy_png({width, height, 8, type}, filters, transparent);
                    const std::string expected = outcome_with_spng(file);
                    CHECK(expected.size() == 4 * width * height);
                    CHECK((outcome_with_raymill(file) == expected));
                }
            }
        }
    }
}

TEST_CASE("a PNG file that is cut or has a changed byte fares as it does with libspng") {
    const std::string whole =
        make_noisy_png({5, 6, 8, SPNG_COLOR_TYPE_INDEXED}, SPNG_FILTER_CHOICE_ALL, true);
    constexpr std::size_t kHeaderBytes = 33;
    for (std::size_t i = kHeaderBytes; i < whole.size(); ++i) {
        std::string changed = whole;
        changed[i] ^= 0x20;
        for (const std::string& file : {changed, whole.substr(0, i)})
            CHECK((outcome_with_raymill(file) == outcome_with_spng(file)));
    }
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
