#include "kernels/film/film.h"

#include <half.h>

#include <array>

#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

TEST_CASE("floats round to halves as Imath rounds them, and saturate") {
    Random random;
    int wrong = 0;
    for (int i = 0; i < 200'000; ++i) {
        // Every other value has few enough bits to fall on a tie.
        const float mantissa =
            1 + (i % 2 == 0 ? random.unit() : std::floor(random.unit() * 2048) / 2048);
        const float value = std::ldexp(mantissa, static_cast<int>(random.bits() % 43) - 28);
        wrong += to_half(value) != Imath::half(value).bits() ? 1 : 0;
    }
    CHECK(wrong == 0);
    CHECK(to_half(0) == 0);
    CHECK(to_half(65520) == 0x7bff);
    CHECK(to_half(INFINITY) == 0x7bff);
}

TEST_CASE("EXR colour is premultiplied, and PNG colour is straight sRGB") {
    PixelSum total{};
    add_sample(total, {{1, 0.18f, 0.002f}, 1}, kFarthest);
    for (int i = 0; i < 3; ++i) add_sample(total, {}, kFarthest);
    std::array<uint16_t, 4> linear{};
    std::array<uint8_t, 4> display{};
    const PassBuffers buffers{{.tone = {ToneCurve::srgb, 1}},
                              2,
                              {{{PassType::color, SampleType::half, 4}, linear.data()},
                               {{PassType::color, SampleType::byte, 4}, display.data()}}};
    write_pass<PassType::color>(buffers, 0, resolve(total, {.samples = 4}, {}, 0));
    CHECK(linear[0] == Imath::half(0.25f).bits());
    CHECK(linear[3] == Imath::half(0.25f).bits());
    CHECK(display == std::array<uint8_t, 4>{255, 118, 7, 64});

    write_pass<PassType::color>(buffers, 0, Vec4{});
    CHECK(display == std::array<uint8_t, 4>{});
}

TEST_CASE("a sample that is not finite cannot spoil a pixel, and clamping keeps the hue") {
    PixelSum total{};
    add_sample(total, {{NAN, INFINITY, -1}, 1}, kFarthest);
    CHECK(total.r == 0);
    CHECK(std::isfinite(total.g));
    CHECK(total.b == 0);

    total = {};
    add_sample(total, {{40, 20, 10}, 1}, 4);
    CHECK(Double3{total.r, total.g, total.b} == near({4, 2, 1}, 1e-6));
}

}  // namespace
}  // namespace raymill::test
