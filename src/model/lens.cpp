#include "model/lens.h"

#include <numbers>

namespace raymill {

const char* name_of(Projection model) {
    constexpr std::array kNames = {"pinhole", "orthographic", "equirectangular", "fisheye"};
    return kNames.at(static_cast<std::size_t>(model));
}

Distortion distortion_of(const Lens& lens) {
    std::array<float, 8> terms{};
    for (std::size_t i = 0; i < std::min(lens.distortion.size(), terms.size()); ++i)
        terms[i] = static_cast<float>(lens.distortion[i]);
    if (lens.model != Projection::fisheye) return reinterpret_bits<Distortion>(terms);
    return {.k1 = terms[0], .k2 = terms[1], .k3 = terms[2], .k4 = terms[3]};
}

double fisheye_radius(const Lens& lens, double radians) {
    double sum = 0;
    for (std::size_t i = lens.distortion.size(); i-- > 0;)
        sum = (sum + lens.distortion[i]) * radians * radians;
    return radians * (1 + sum);
}

double fisheye_reach(const Lens& lens) {
    constexpr int kSteps = 720;
    const auto angle = [](int step) { return std::numbers::pi * step / kSteps; };
    int step = 0;
    while (step < kSteps &&
           fisheye_radius(lens, angle(step + 1)) > fisheye_radius(lens, angle(step)))
        ++step;
    return angle(step);
}

const char* part_looking_back(const Lens& lens, const RenderSettings& render) {
    constexpr double kSideways = std::numbers::pi / 2;
    if (lens.model == Projection::equirectangular) return "in the rear half of a panorama";
    if (lens.model != Projection::fisheye || fisheye_reach(lens) <= kSideways) return nullptr;
    const double corner = std::hypot(std::max(lens.cx, render.width - lens.cx) / lens.fx,
                                     std::max(lens.cy, render.height - lens.cy) / lens.fy);
    return corner > fisheye_radius(lens, kSideways) ? "where a fisheye sees beyond 180 degrees"
                                                    : nullptr;
}

}  // namespace raymill
