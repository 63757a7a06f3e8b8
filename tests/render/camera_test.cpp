// Lenses, pixel filters and tone curves.
#include <fmt/core.h>

#include <numbers>

#include "kernels/film/film.h"
#include "support/process.h"
#include "support/render.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

using std::numbers::pi;

struct Spot {
    Double3 center;  // in pixels
    double variance = 0;
};

// The image of a small ball at `point` of the camera's own axes.
Spot marker(Backend backend, Double3 point, const std::string& lens, const Words& changes = {}) {
    const FloatImage image =
        render(backend,
               fmt::format(R"({{
        "materials": {{"m": {{"emission": 1}}}},
        "objects": {{"marker": {{"shape": "sphere", "material": "m", "scale": 0.03, "position": [{}, {}, {}]}}}},
        "camera": {{"world_to_camera": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], {}}}}})",
                           point.x, point.y, point.z, lens),
               Words{"render.width=64", "render.height=48", "render.bounces=0", "render.spp=512"} +
                   changes);
    Double3 sums;
    double squares = 0;
    for (uint32_t y = 0; y < image.height; ++y) {
        for (uint32_t x = 0; x < image.width; ++x) {
            sums = sums + Double3{x + 0.5, y + 0.5, 1} * image.at(x, y)[0];
            squares += std::pow(x + 0.5, 2) * image.at(x, y)[0];
        }
    }
    return {{sums.x / sums.z, sums.y / sums.z, 0}, squares / sums.z - std::pow(sums.x / sums.z, 2)};
}

// OpenCV's projectPoints, from its documentation.
Vec2 distort(const Distortion& d, double x, double y) {
    const double r2 = x * x + y * y;
    const double radial = (1 + d.k1 * r2 + d.k2 * r2 * r2 + d.k3 * r2 * r2 * r2) /
                          (1 + d.k4 * r2 + d.k5 * r2 * r2 + d.k6 * r2 * r2 * r2);
    return {static_cast<float>(x * radial + 2 * d.p1 * x * y + d.p2 * (r2 + 2 * x * x)),
            static_cast<float>(y * radial + d.p1 * (r2 + 2 * y * y) + 2 * d.p2 * x * y)};
}

TEST_CASE("undistorting inverts OpenCV's distortion, and refuses what lies beyond a fold") {
    Random random;
    for (const Distortion& d :
         {Distortion{-0.28f, 0.07f, 0.002f, -0.001f}, Distortion{0.3f, -0.1f, 0.01f, 0.02f, 0.05f},
          Distortion{0.5f, 0.1f, 0, 0, 0.01f, 0.8f, 0.2f, 0.03f}}) {
        double worst = 0;
        for (int i = 0; i < 2000; ++i) {
            const Vec3 p = random.in_cube() * 0.9f;
            Vec2 back = distort(d, p.x, p.y);
            worst = undistort(d, back)
                        ? std::max<double>(worst, std::hypot(back.x - p.x, back.y - p.y))
                        : 1;
        }
        CHECK(worst < 5e-6);
    }
    Vec2 beyond = {0.8f, 0};  // r - 0.3 r^3 peaks at 0.70
    CHECK_FALSE(undistort({-0.3f}, beyond));
}

TEST_ON_EACH_BACKEND("a marker lands where each model of camera projects it") {
    const Vec2 bent = distort({-0.3f, 0.1f, 0.01f, -0.02f}, 0.5, -0.3);
    CHECK(
        marker(
            backend, {0.5, -0.3, 1},
            R"("K": [[50, 0, 30], [0, 60, 26], [0, 0, 1]], "distortion": [-0.3, 0.1, 0.01, -0.02])")
            .center == near({50 * bent.x + 30, 60 * bent.y + 26, 0}, 0.1));
    CHECK(
        marker(backend, {0.25, -0.125, 7}, R"("model": "orthographic", "ortho_width": 1)").center ==
        near({48, 16, 0}, 0.1));
    // Behind and to the right, 135 degrees round, and 30 degrees up.
    CHECK(
        marker(backend, Double3{1, -std::sqrt(2.0 / 3), -1} * 0.2, R"("model": "equirectangular")")
            .center == near({56, 16, 0}, 0.1));
}

TEST_ON_EACH_BACKEND("where a distortion folds, the image is empty") {
    const FloatImage image = render(
        backend,
        R"({"environment": {"color": 1}, "camera": {"distance": 1, "fov_x": 90, "distortion": [-0.3, 0, 0, 0]}})");
    CHECK(image.at(8, 8)[3] == 1);
    CHECK(image.at(0, 0)[3] == 0);
    CHECK(image.at(0, 0)[0] == 0);
}

TEST_ON_EACH_BACKEND("a thin lens is sharp at its focus distance, and elsewhere blurs by a disc") {
    const std::string pinhole = R"("K": [[100, 0, 32], [0, 100, 24], [0, 0, 1]])";
    const double sharp = marker(backend, {0, 0, 1}, pinhole).variance;
    CHECK(marker(backend, {0, 0, 1}, pinhole + R"(, "aperture_radius": 0.1, "focus_distance": 1)")
              .variance == near(sharp, 0.1));
    // The disc's radius is 100 * 0.1 * (1/1 - 1/2) pixels, and its variance a quarter of that
    // squared.
    CHECK(marker(backend, {0, 0, 1}, pinhole + R"(, "aperture_radius": 0.1, "focus_distance": 2)")
              .variance == near(sharp + 6.25, 0.15));
}

TEST_ON_EACH_BACKEND("a filter spreads a marker by its own variance, and does not move it") {
    const std::string lens = R"("fov_x": 20)";
    const Spot box = marker(backend, {0.01, 0, 1}, lens);
    const Spot gaussian = marker(backend, {0.01, 0, 1}, lens, {"render.filter=gaussian"});
    CHECK(gaussian.center == near(box.center, 0.02));
    CHECK(gaussian.variance - box.variance == near(0.25 - 1.0 / 12, 0.03));
    CHECK(marker(backend, {0.01, 0, 1}, lens, {"render.filter=blackman_harris"}).center ==
          near(box.center, 0.02));
}

TEST_CASE("chi-square: samples follow their pixel filter") {
    const auto window = [](double x) {
        const double t = 2 * pi * (x / 3 + 0.5);
        return std::abs(x) > 1.5 ? 0
                                 : 0.35875 - 0.48829 * std::cos(t) + 0.14128 * std::cos(2 * t) -
                                       0.01168 * std::cos(3 * t);
    };
    const std::map<PixelFilter, std::function<double(double, double)>> densities = {
        {PixelFilter::box,
         [](double x, double y) { return std::max(std::abs(x), std::abs(y)) < 0.5 ? 1 : 0; }},
        {PixelFilter::gaussian,
         [](double x, double y) {
             return x * x + y * y < 4 ? std::exp(-2 * (x * x + y * y)) * 2 / pi : 0;
         }},
        {PixelFilter::blackman_harris,
         [&](double x, double y) { return window(x) * window(y) / std::pow(3 * 0.35875, 2); }}};
    for (const auto& entry : densities) {
        std::vector<double> observed(256);
        std::vector<double> expected(256);
        Random random;
        for (int i = 0; i < 200'000; ++i) {
            const Vec2 p = sample_filter(entry.first, random.pair());
            ++observed.at(static_cast<std::size_t>(4 * (p.y + 2.0)) * 16 +
                          static_cast<std::size_t>(4 * (p.x + 2.0)));
        }
        for (uint32_t y = 0; y < 256; ++y) {
            for (uint32_t x = 0; x < 256; ++x) {
                expected[y / 16 * 16 + x / 16] +=
                    entry.second((x + 0.5) / 64 - 2, (y + 0.5) / 64 - 2) * 200'000 / 4096;
            }
        }
        CHECK(chi_square(observed, expected) > kSignificance);
    }
}

TEST_ON_EACH_BACKEND("exposure and the tone curve change PNG colour, and nothing else") {
    const Scratch scratch;
    const auto file = scratch.write(
        "sky.json", R"({"environment": {"color": [1, 0.5, 0.25]}, "camera": {"distance": 1}})");
    const auto shown = [&](const Words& changes) {
        const Picture picture =
            render_picture(*open_renderer(backend),
                           load_job(file, Words{"render.width=1", "render.height=1"} + changes));
        const auto* linear = picture.linear.values<uint16_t>();
        CHECK(std::vector(linear, linear + 4) ==
              std::vector{to_half(1), to_half(0.5f), to_half(0.25f), to_half(1)});
        return std::vector<int>(picture.display.bytes.begin(), picture.display.bytes.end() - 1);
    };
    // The sRGB codes of 1, 1/2, 1/4, 1/8, 1/3 and 1/5 are 255, 188, 137, 99, 156 and 124.
    CHECK(shown({}) == std::vector{255, 188, 137});
    CHECK(shown({"render.exposure=-1"}) == std::vector{188, 137, 99});
    CHECK(shown({"render.tone_curve=reinhard"}) == std::vector{188, 156, 124});
    // Below its knee, PBR Neutral takes away just 0.04: 0.46, 0.21 and 0.085.
    CHECK(shown({"render.tone_curve=pbr_neutral", "render.exposure=-1"}) ==
          std::vector{181, 126, 82});
    // Narkowicz's fit at 0.6, 0.3 and 0.15 is 0.673, 0.438 and 0.215.
    CHECK(shown({"render.tone_curve=aces"}) == std::vector{214, 177, 128});
    CHECK(shown({"render.tone_curve=aces", "render.exposure=40"}) == std::vector{255, 255, 255});
}

}  // namespace
}  // namespace raymill::test
