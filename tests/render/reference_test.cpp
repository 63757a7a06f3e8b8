// Four jobs against converged images from Mitsuba 3.
#include "base/file.h"
#include "image/exr.h"
#include "support/process.h"
#include "support/render.h"

namespace raymill::test {
namespace {

// A render matches if each channel's mean is within 1% of the reference's, and 99% of the 8 x 8
// blocks are within 2% plus five standard errors.
void check_against_reference(Backend backend, const std::string& name,
                             const std::vector<std::string>& overrides = {}) {
    const std::string stem = data_folder() / "reference" / name;
    const FloatImage image = render_file(backend, stem + ".json", overrides);
    const FloatImage reference = decode_exr(read_file(stem + ".exr"));
    const FloatImage sigma = decode_exr(read_file(stem + "_sigma.exr"));
    const double samples = load_job(stem + ".json", overrides).render.samples;
    REQUIRE(image.width == reference.width);
    REQUIRE(image.height == reference.height);
    for (std::size_t c = 0; c < 3; ++c) {
        CHECK(mean_color(image)[c] / mean_color(reference)[c] == near(1, 0.01));
    }

    const auto block_matches = [&](std::size_t left, std::size_t top, std::size_t channel) {
        double own = 0;
        double expected = 0;
        double variance = 0;
        for (std::size_t i = 0; i < 64; ++i) {
            const std::size_t x = left + i % 8;
            const std::size_t y = top + i / 8;
            own += image.at(x, y)[channel] / 64;
            expected += reference.at(x, y)[channel] / 64;
            variance += std::pow(sigma.at(x, y)[channel], 2);
        }
        return std::abs(own - expected) <=
               0.02 * expected + 5 * std::sqrt(variance / samples) / 64 + 1e-4;
    };
    double matching = 0;
    for (std::size_t y = 0; y < image.height; y += 8) {
        for (std::size_t x = 0; x < image.width; x += 8) {
            matching +=
                block_matches(x, y, 0) && block_matches(x, y, 1) && block_matches(x, y, 2) ? 1 : 0;
        }
    }
    CHECK(matching * 64 / static_cast<double>(image.pixel_count()) >= 0.99);
}

TEST_ON_EACH_BACKEND_NEEDING("data", "cornell matches Mitsuba") {
    check_against_reference(backend, "cornell");
}

TEST_ON_EACH_BACKEND_NEEDING("data", "bust matches Mitsuba") {
    check_against_reference(backend, "bust");
}

TEST_ON_EACH_BACKEND_NEEDING("data", "optics matches Mitsuba") {
    check_against_reference(backend, "optics");
}

TEST_ON_EACH_BACKEND_NEEDING("data", "atrium matches Mitsuba") {
    const Scratch scratch;
    const Finished unpacked = run({"xz", "-dc", data_folder() / "data/interior/sponza.glb.xz"});
    REQUIRE(unpacked.code == 0);
    check_against_reference(
        backend, "atrium",
        {"scene.objects.sponza.file=" + scratch.write("sponza.glb", unpacked.out).string()});
}

}  // namespace
}  // namespace raymill::test
