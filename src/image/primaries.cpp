#include "image/primaries.h"

#include "base/affine.h"
#include "base/error.h"

namespace raymill {
namespace {

constexpr Chromaticities kRec709 = {0.64, 0.33, 0.30, 0.60, 0.15, 0.06, 0.3127, 0.3290};

// OpenEXR marks an image of CIE XYZ values with these. Its white is not an illuminant.
constexpr Chromaticities kCieXyz = {1, 0, 0, 1, 0, 0, 1.0 / 3, 1.0 / 3};

bool are_alike(const Chromaticities& a, const Chromaticities& b) {
    return std::equal(a.begin(), a.end(), b.begin(),
                      [](double x, double y) { return std::abs(x - y) < 5e-4; });
}

Double3 xyz_of(const Chromaticities& space, std::size_t point) {
    const double x = space[2 * point];
    const double y = space[2 * point + 1];
    return {x, y, 1 - x - y};
}

Double3 white_of(const Chromaticities& space) { return xyz_of(space, 3) * (1 / space[7]); }

Affine rgb_to_xyz(const Chromaticities& space) {
    const Affine primaries{xyz_of(space, 0), xyz_of(space, 1), xyz_of(space, 2), {}};
    if (!(space[7] > 0) || !is_finite(white_of(space)) || !primaries.is_invertible())
        throw InputError("has chromaticities that describe no colour space");
    return primaries * scaling(primaries.inverse().vector(white_of(space)));
}

Affine bradford_adaptation(Double3 from_white, Double3 to_white) {
    const Affine xyz_to_cones{
        {0.8951, -0.7502, 0.0389}, {0.2664, 1.7135, -0.0685}, {-0.1614, 0.0367, 1.0296}, {}};
    const Double3 from = xyz_to_cones.vector(from_white);
    const Double3 to = xyz_to_cones.vector(to_white);
    return xyz_to_cones.inverse() * scaling({to.x / from.x, to.y / from.y, to.z / from.z}) *
           xyz_to_cones;
}

}  // namespace

void convert_to_rec709(FloatImage& image, const Chromaticities& chromaticities) {
    if (are_alike(chromaticities, kRec709) || chromaticities == Chromaticities{}) return;
    Affine to_xyz = rgb_to_xyz(chromaticities);
    if (!are_alike(chromaticities, kCieXyz))
        to_xyz = bradford_adaptation(white_of(chromaticities), white_of(kRec709)) * to_xyz;
    const Affine to_rec709 = rgb_to_xyz(kRec709).inverse() * to_xyz;
    for (std::size_t i = 0; i < image.values.size(); i += 4) {
        float* rgb = &image.values[i];
        const Double3 color = to_rec709.vector({rgb[0], rgb[1], rgb[2]});
        if (!is_finite(color)) continue;  // An infinite sun must not turn into NaN.
        for (std::size_t c = 0; c < 3; ++c) rgb[c] = static_cast<float>(color[c]);
    }
}

}  // namespace raymill
