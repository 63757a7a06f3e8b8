#include "render/amodal_tiles.h"

#include <numbers>

#include "base/error.h"
#include "model/lens.h"

namespace raymill {
namespace {

constexpr std::uint64_t kMostAmodalWords = std::uint64_t{1} << 28;

// This exceeds the rounding of the kernels' rays.
constexpr double kTilePadPixels = 2;

// A box in the plane that K applies to has only x and y.
constexpr Box kWholePlane{{-1e100, -1e100, 0}, {1e100, 1e100, 0}};

using BoxCorners = std::array<Double3, 8>;

// The bits of a corner's index say on which axes it is at the high end.
BoxCorners corners_in_camera(const Box& box, const Affine& to_camera) {
    BoxCorners corners;
    for (std::size_t i = 0; i < corners.size(); ++i)
        corners[i] =
            to_camera.point({(i & 1 ? box.high : box.low).x, (i & 2 ? box.high : box.low).y,
                             (i & 4 ? box.high : box.low).z});
    return corners;
}

// The box is cut off just in front of the camera.
Box pinhole_bounds(const BoxCorners& corners) {
    const double nearest = 1e-9 * length(corners[7] - corners[0]);
    Box bounds;
    for (std::size_t i = 0; i < corners.size(); ++i) {
        const Double3 p = corners[i];
        if (p.z < nearest) continue;
        bounds.add(Double3{p.x / p.z, p.y / p.z, 0});
        for (const std::size_t axis : {1u, 2u, 4u}) {
            const Double3 other = corners[i ^ axis];
            if (other.z >= nearest) continue;
            const Double3 cut = p + (other - p) * ((p.z - nearest) / (p.z - other.z));
            bounds.add(Double3{cut.x / nearest, cut.y / nearest, 0});
        }
    }
    return bounds;
}

Double3 distort(const std::array<double, 8>& terms, double x, double y) {
    const auto [k1, k2, p1, p2, k3, k4, k5, k6] = terms;
    const double r2 = x * x + y * y;
    const double radial =
        (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)));
    return {x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + p1 * (r2 + 2 * y * y) + 2 * p2 * x * y, 0};
}

// Distorts a grid over the box. The longest step between its points pads the result, for what lies
// between them.
Box distorted_bounds(const Box& straight, const std::vector<double>& distortion) {
    constexpr std::size_t kSteps = 16;
    if (largest(straight.size()) > 4) return kWholePlane;
    std::array<double, 8> terms{};
    std::ranges::copy(distortion, terms.begin());
    const Double3 step = straight.size() * (1.0 / kSteps);
    std::array<Double3, kSteps + 1> row;
    Box bounds;
    double pad = 0;
    for (std::size_t y = 0; y <= kSteps; ++y) {
        for (std::size_t x = 0; x <= kSteps; ++x) {
            const Double3 point = distort(terms, straight.low.x + step.x * static_cast<double>(x),
                                          straight.low.y + step.y * static_cast<double>(y));
            if (!is_finite(point)) return kWholePlane;
            if (y > 0) pad = std::max(pad, length(point - row[x]));
            if (x > 0) pad = std::max(pad, length(point - row[x - 1]));
            bounds.add(row[x] = point);
        }
    }
    return bounds.padded(pad);
}

// The directions towards the sphere around a box.
struct BoundingCone {
    Double3 axis;
    double angle;  // from the axis to the side
};

// Returns nothing if the camera is within the sphere.
std::optional<BoundingCone> cone_around(const BoxCorners& corners) {
    const Double3 center = (corners[0] + corners[7]) * 0.5;
    double radius = 0;
    for (const Double3 corner : corners) radius = std::max(radius, length(corner - center));
    if (radius >= length(center)) return std::nullopt;
    return BoundingCone{normalize(center), std::asin(radius / length(center))};
}

// A fisheye maps the cone into a sector of a ring. The sector's extremes are at its corners, and
// where its outer arc crosses an axis.
Box fisheye_bounds(const BoundingCone& cone, const Lens& lens) {
    using std::numbers::pi;
    const double polar = std::acos(std::clamp(cone.axis.z, -1.0, 1.0));
    const double reach = fisheye_reach(lens);
    const double inner = fisheye_radius(lens, std::clamp(polar - cone.angle, 0.0, reach));
    const double outer = fisheye_radius(lens, std::min(polar + cone.angle, reach));
    if (polar <= cone.angle || polar + cone.angle >= pi)
        return {{-outer, -outer, 0}, {outer, outer, 0}};
    const double azimuth = std::atan2(cone.axis.y, cone.axis.x);
    const double spread = std::asin(std::min(std::sin(cone.angle) / std::sin(polar), 1.0));
    Box bounds;
    for (int quarter = -4; quarter <= 4; ++quarter) {
        const double turn = std::clamp(quarter * pi / 2, azimuth - spread, azimuth + spread);
        for (const double radius : {inner, outer})
            bounds.add(Double3{radius * std::cos(turn), radius * std::sin(turn), 0});
    }
    return bounds;
}

// Returns the cone's longitudes and latitudes.
Box panorama_bounds(const BoundingCone& cone) {
    using std::numbers::pi;
    const double angle = cone.angle;
    const double latitude = std::asin(cone.axis.y);
    const double longitude = std::atan2(cone.axis.x, cone.axis.z);
    Box bounds{{-pi, latitude - angle, 0}, {pi, latitude + angle, 0}};
    if (std::abs(latitude) + angle >= pi / 2) return bounds;
    const double reach = std::asin(std::sin(angle) / std::cos(latitude));
    if (std::abs(longitude) + reach >= pi) return bounds;
    return {{longitude - reach, bounds.low.y, 0}, {longitude + reach, bounds.high.y, 0}};
}

Box plane_bounds(const BoxCorners& corners, const Lens& lens) {
    Box bounds;
    switch (lens.model) {
        case Projection::pinhole:
            bounds = pinhole_bounds(corners);
            if (bounds.empty() || lens.distortion.empty()) break;
            return distorted_bounds(bounds, lens.distortion);
        case Projection::orthographic:
            for (const Double3 corner : corners) bounds.add(Double3{corner.x, corner.y, 0});
            break;
        case Projection::equirectangular:
        case Projection::fisheye: {
            const std::optional<BoundingCone> cone = cone_around(corners);
            if (!cone) return kWholePlane;
            return lens.model == Projection::fisheye ? fisheye_bounds(*cone, lens)
                                                     : panorama_bounds(*cone);
        }
    }
    return bounds;
}

}  // namespace

AmodalMasks plan_amodal_tiles(const GeometryTable& geometry, const RenderRequest& request) {
    const Lens& lens = request.camera.lens;
    const Affine world_to_camera = request.camera.camera_to_world.inverse();
    const Affine to_pixels{{lens.fx, 0, 0}, {lens.skew, lens.fy, 0}, {}, {lens.cx, lens.cy, 0}};
    const double beyond = lens.model == Projection::equirectangular ? 0 : 1;
    const auto on_canvas = [&](double pixel, double side) {
        return static_cast<std::int32_t>(std::clamp(pixel, -beyond * side, (1 + beyond) * side));
    };
    const RenderSettings& render = request.settings;

    AmodalMasks masks;
    for (std::uint32_t label = 0; label < geometry.labels.size(); ++label) {
        if (geometry.labelled_bounds[label].empty()) continue;
        const Box plane =
            plane_bounds(corners_in_camera(geometry.labelled_bounds[label],
                                           world_to_camera * geometry.object_to_world[label]),
                         lens);
        if (plane.empty()) continue;
        const Box pixels = to_pixels.around(plane).padded(kTilePadPixels);
        const std::int32_t left = on_canvas(std::floor(pixels.low.x), render.width);
        const std::int32_t top = on_canvas(std::floor(pixels.low.y), render.height);
        const std::int32_t right = on_canvas(std::ceil(pixels.high.x), render.width);
        const std::int32_t bottom = on_canvas(std::ceil(pixels.high.y), render.height);
        if (left == right || top == bottom) continue;
        masks.tiles.push_back({label, left, top, static_cast<std::uint32_t>(right - left),
                               static_cast<std::uint32_t>(bottom - top), masks.word_count()});
        if (masks.word_count() > kMostAmodalWords)
            throw InputError(
                "a frame's amodal masks would take more than the limit of 1 GiB; use fewer objects "
                "or a smaller image");
    }
    return masks;
}

}  // namespace raymill
