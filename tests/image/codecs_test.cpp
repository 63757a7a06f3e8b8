#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfOutputFile.h>
#include <ImfRgbaFile.h>

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_STATIC
#define STBI_ONLY_PNG
#include <stb_image.h>

#include "base/file.h"
#include "image/exr.h"
#include "image/hdr.h"
#include "image/png.h"
#include "loader/environment_map.h"
#include "support/check.h"
#include "support/files.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

TEST_CASE("OpenEXR reads back every bit of an EXR file, packed or not") {
    const Scratch scratch;
    Random random;
    for (const auto& size : {std::pair{1u, 1u}, {37u, 16u}, {5u, 50u}}) {
        for (const uint32_t variety : {2u, 256u}) {
            PassImage image(size.first, size.second, 4, SampleType::half);
            for (uint8_t& value : image.bytes)
                value = static_cast<uint8_t>(random.bits() % variety);
            Imf::RgbaInputFile file(scratch.write("a.exr", encode_exr({{"", &image}})).c_str());
            CHECK(file.compression() == Imf::ZIP_COMPRESSION);
            CHECK(file.channels() == Imf::WRITE_RGBA);
            PassImage read(size.first, size.second, 4, SampleType::half);
            file.setFrameBuffer(reinterpret_cast<Imf::Rgba*>(read.bytes.data()), 1, read.width);
            file.readPixels(0, static_cast<int>(read.height) - 1);
            CHECK(read.bytes == image.bytes);
        }
    }
}

TEST_CASE("stb_image reads back every byte of a PNG file") {
    Random random;
    PassImage image(31, 7, 4, SampleType::byte);
    for (uint8_t& value : image.bytes) value = static_cast<uint8_t>(random.bits());
    const std::string file = encode_png(image);
    int width = 0;
    int height = 0;
    int channels = 0;
    const std::unique_ptr<uint8_t, void (*)(void*)> read(
        stbi_load_from_memory(reinterpret_cast<const uint8_t*>(file.data()),
                              static_cast<int>(file.size()), &width, &height, &channels, 0),
        stbi_image_free);
    REQUIRE(std::array{width, height, channels} == std::array{31, 7, 4});
    CHECK(std::equal(image.bytes.begin(), image.bytes.end(), read.get()));
    CHECK(file.ends_with("IEND\xae\x42\x60\x82"));  // the CRC that the specification gives
}

TEST_CASE("EXR maps may be grey, offset or infinite") {
    const Scratch scratch;
    std::array<float, 2> pixels = {0.5f, INFINITY};
    for (const std::string channels : {"Y", "RGB"}) {
        const Imath::Box2i window({1, 5}, {2, 5});
        Imf::Header header(window, window);
        Imf::FrameBuffer buffer;
        for (const char letter : channels) {
            header.channels().insert(std::string(1, letter), Imf::Channel(Imf::FLOAT));
            buffer.insert(std::string(1, letter),
                          Imf::Slice::Make(Imf::FLOAT, pixels.data(), window));
        }
        {
            Imf::OutputFile file((scratch / "map.exr").c_str(), header);
            file.setFrameBuffer(buffer);
            file.writePixels(1);
        }
        const EnvironmentMap map = load_environment(scratch / "map.exr");
        CHECK(map.texels.at(0).xyz.z == 0.5f);
        CHECK(map.texels.at(1).xyz.y == 65504);
        CHECK(map.warnings.at(0) == "replaced 1 non-finite texel");
    }
}

const std::string kHdrHeader = "#?RADIANCE\n# a comment\nFORMAT=32-bit_rle_rgbe\n\n";
const std::string kRunLengthHdr =
    kHdrHeader + "-Y 1 +X 8\n" +
    bytes_of<uint8_t>({2, 2, 0, 8, 136, 128, 2, 64, 32, 134, 0, 136, 0, 136, 130});

TEST_CASE("Radiance files decode, flat or run-length coded") {
    const std::string pixels = bytes_of<uint8_t>({13, 64, 128, 129, 9, 9, 9, 0});
    CHECK(decode_hdr(kHdrHeader + "-Y 2 +X 1\n" + pixels).values ==
          std::vector<float>{13.0f / 128, 0.5f, 1, 1, 0, 0, 0, 1});
    CHECK(decode_hdr(kHdrHeader + "+Y 2 +X 1\n" + pixels).at(0, 1)[2] == 1);
    const FloatImage image = decode_hdr(kRunLengthHdr);
    CHECK(image.at(7, 0)[0] == 2);
    CHECK(image.at(1, 0)[1] == 0.5f);
    CHECK(image.at(2, 0)[1] == 0);
}

TEST_CASE("an image cut short anywhere, or claiming too much, is refused") {
    for (std::size_t size = 0; size < kRunLengthHdr.size(); ++size) {
        CHECK(refusal([&] { decode_hdr(kRunLengthHdr.substr(0, size)); }) == has("truncated"));
    }
    const PassImage black(8, 40, 4, SampleType::half);
    const std::string exr = encode_exr({{"", &black}});
    for (std::size_t size = 0; size < exr.size(); ++size) {
        CHECK(refusal([&] { decode_exr(exr.substr(0, size)); }) != "accepted");
    }
    CHECK(refusal([] { decode_hdr(kHdrHeader + "-Y 900000 +X 900000\n"); }) ==
          has("900000 x 900000"));
    const std::string window = std::string("dataWindow\0box2i\0", 17) + bytes_of({16, 0, 0});
    CHECK(refusal([&] {
              decode_exr(replaced(exr, window + bytes_of({7}), window + bytes_of({99'999})));
          }) == has("100000 x 40"));
}

TEST_CASE("real environment maps load, DWA and PIZ included" * doctest::test_suite("data")) {
    for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "data/envmaps")) {
        const EnvironmentMap map = load_environment(entry);
        CHECK(map.width == 1024);
        CHECK(map.height == 512);
        CHECK(map.total_light > 0);
        CHECK(std::all_of(map.texels.begin(), map.texels.end(),
                          [](Vec4 t) { return largest(-t.xyz) <= 0 && t.w > 0; }));
    }
}

}  // namespace
}  // namespace raymill::test
