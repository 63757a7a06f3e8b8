// Each distribution and view sampler against its stated density.
#include <numbers>

#include "support/plan.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

using nlohmann::json;
using Shares = std::vector<double>;  // values put through their cumulative distribution
constexpr double kDegree = std::numbers::pi / 180;

std::vector<json> draws_of(const std::string& name, const std::string& distribution) {
    return values_of(
        job_from(
            R"({"scene": {"objects": {"a": {"shape": "cube"}}, "materials": {"m": {}}, "camera": {"distance": 3}}, "draws": 6000})",
            {"parameters.\"" + name + "\"=" + distribution}),
        name);
}

// The p-value of the numbers of each sample being independent, and uniform from 0 to 1.
template <class Sample, class ToShares>
double uniformity(const std::vector<Sample>& samples, std::size_t bins, const ToShares& to_shares) {
    std::vector<double> observed;
    for (const Sample& sample : samples) {
        std::size_t cell = 0;
        std::size_t cells = 1;
        for (const double share : Shares(to_shares(sample))) {
            if (!(share >= 0 && share < 1)) return 0;
            cell = cell * bins + static_cast<std::size_t>(share * static_cast<double>(bins));
            cells *= bins;
        }
        observed.resize(cells);
        ++observed[cell];
    }
    const double each = static_cast<double>(samples.size()) / static_cast<double>(observed.size());
    return chi_square(observed, std::vector(observed.size(), each));
}

double share_of(double value, double low, double high) { return (value - low) / (high - low); }
double normal_share(double value, double mean, double sigma) {
    return std::erfc((mean - value) / sigma / std::numbers::sqrt2) / 2;
}
double turn_of(Double3 v) { return std::fmod(std::atan2(v.y, v.x) / kDegree + 360, 360); }

TEST_CASE("chi-square: uniform, log_uniform and normal, with each component on its own") {
    CHECK(uniformity(draws_of("objects.a.position", R"({"uniform": [[0, -1, 5], [1, 1, 9]]})"), 5,
                     [](const json& v) {
                         return Shares{v[0], share_of(v[1], -1, 1), share_of(v[2], 5, 9)};
                     }) > kSignificance);
    CHECK(uniformity(draws_of("objects.a.scale", R"({"log_uniform": [0.01, 100]})"), 60,
                     [](const json& v) {
                         return Shares{share_of(std::log10(v.get<double>()), -2, 2)};
                     }) > kSignificance);
    CHECK(uniformity(draws_of("objects.a.position", R"({"normal": [[1, 2, 3], 0.5]})"), 5,
                     [](const json& v) {
                         return Shares{normal_share(v[0], 1, 0.5), normal_share(v[1], 2, 0.5),
                                       normal_share(v[2], 3, 0.5)};
                     }) > kSignificance);
    CHECK(uniformity(draws_of("materials.m.roughness", R"({"normal": [0.2, 0.4]})"), 60,
                     [](const json& v) {
                         return Shares{share_of(normal_share(v, 0.2, 0.4),
                                                normal_share(0, 0.2, 0.4),
                                                normal_share(1, 0.2, 0.4))};
                     }) > kSignificance);
}

TEST_CASE("chi-square: a choice follows its weights") {
    const auto counts = [](const char* choice) {
        std::vector<double> observed(4);
        for (const json& value : draws_of("environment.strength", choice)) ++observed.at(value);
        return observed;
    };
    CHECK(chi_square(counts(R"({"choice": [0, 1, 2, 3]})"), {1500, 1500, 1500, 1500}) >
          kSignificance);
    CHECK(chi_square(counts(R"({"choice": [0, 1, 2, 3, 3, 3]})"), {1000, 1000, 1000, 3000}) >
          kSignificance);
    CHECK(chi_square(counts(R"({"choice": [0, 1, 2, 3, 4], "weights": [1, 0.5, 6, 2.5, 0]})"),
                     {600, 300, 3600, 1500}) > kSignificance);
}

TEST_CASE("chi-square: a random rotation points each axis anywhere, with any twist") {
    const std::vector<json> angles = draws_of("objects.a.rotation", R"({"random_rotation": true})");
    for (const Double3 axis : {Double3{0, 0, 1}, Double3{0.6, 0.8, 0}}) {
        CHECK(uniformity(angles, 6, [&](const json& v) {
                  const Affine rotation = euler_rotation({v[0], v[1], v[2]});
                  const Double3 image = rotation.point(axis);
                  const Double3 east = cross({0, 0, 1}, image);
                  const Double3 side = rotation.point({0.8, -0.6, 0});
                  return Shares{share_of(image.z, -1, 1), turn_of(image) / 360,
                                turn_of({dot(side, east), dot(side, cross(image, east)), 0}) / 360};
              }) > kSignificance);
    }
}

std::vector<Double3> positions_of(const std::string& views, const char* draws = "draws=1") {
    const Job job = job_from(R"({"scene": {}})", {"views=" + views, draws});
    std::vector<Double3> positions;
    for (std::uint64_t id = 0; id < job.frame_count(); ++id)
        positions.push_back(describe_frame(job, id).camera->camera_to_world.position);
    return positions;
}

Shares on_unit_sphere(Double3 p) { return {share_of(p.z, -1, 1), turn_of(p) / 360}; }

TEST_CASE("chi-square: random views are uniform by area over their ranges") {
    CHECK(uniformity(positions_of(R"({"sampler": "random", "count": 5000, "distance": 1})"), 10,
                     on_unit_sphere) > kSignificance);
    CHECK(
        uniformity(
            positions_of(
                R"({"sampler": "random", "count": 5000, "distance": {"uniform": [2, 5]}, "elevation": [30, 90], "azimuth": [20, 110]})"),
            5, [](Double3 p) {
                return Shares{share_of(p.z / length(p), 0.5, 1), share_of(turn_of(p), 20, 110),
                              share_of(length(p), 2, 5)};
            }) > kSignificance);
    CHECK(
        uniformity(
            positions_of(
                R"({"sampler": "random", "count": 5000, "distance": 1, "elevation": {"uniform": [0, 90]}})"),
            30, [](Double3 p) { return Shares{std::asin(p.z) / kDegree / 90}; }) > kSignificance);
}

TEST_CASE("Hammersley views have one in each of as many equal areas, and a uniform offset") {
    const std::vector<Double3> points =
        positions_of(R"({"sampler": "hammersley", "count": 64, "distance": 1})");
    const double offset = turn_of(points[0]) / 360 - 1.0 / 128;
    for (const int bands : {1, 2, 8, 64}) {
        std::vector<int> counts(64);
        for (const Double3 point : points) {
            const Shares at = on_unit_sphere(point);
            const int sectors = 64 / bands;
            const int cell = static_cast<int>(at[0] * bands) * sectors +
                             static_cast<int>(std::fmod(at[1] - offset + 1, 1) * sectors);
            ++counts.at(static_cast<std::size_t>(cell));
        }
        CHECK(counts == std::vector(64, 1));
    }
    CHECK(uniformity(
              positions_of(R"({"sampler": "hammersley", "count": 1, "distance": 1})", "draws=5000"),
              10, on_unit_sphere) > kSignificance);
}

TEST_CASE("an orbit takes equal steps of azimuth from 0") {
    const std::vector<Double3> points =
        positions_of(R"({"sampler": "orbit", "count": 7, "distance": 2, "elevation": 0})");
    for (std::size_t i = 0; i < 7; ++i) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(i) / 7;
        CHECK(points[i] == near({2 * std::cos(angle), 2 * std::sin(angle), 0}));
    }
    const std::vector<Double3> turned = positions_of(
        R"({"sampler": "orbit", "count": 2, "distance": 2, "elevation": 0, "azimuth": {"uniform": [10, 80]}})");
    CHECK(turned[0].y > 0.3);
    CHECK(turned[1] == near(-turned[0]));
}

}  // namespace
}  // namespace raymill::test
