#include "export/points.h"

#include <fmt/core.h>

#include <numbers>

#include "base/parallel.h"
#include "model/lens.h"

namespace raymill {
namespace {

constexpr std::size_t kMostPoints = 100'000;
constexpr std::size_t kMostViewsForPoints = 100;

// A fisheye's rays that are nearly sideways would magnify the rounding of their depth.
constexpr double kLongestRayForPoints = 10;

// Unprojects a pixel's centre to the camera-space point with z = 1, or with z = -1 where a fisheye
// looks back. For an orthographic camera, only x and y are meaningful.
Double3 through_pixel(const Lens& lens, std::size_t pixel, std::uint32_t width) {
    const std::size_t row = pixel / width;
    const double y = (static_cast<double>(row) + 0.5 - lens.cy) / lens.fy;
    const double x = (static_cast<double>(pixel % width) + 0.5 - lens.cx - lens.skew * y) / lens.fx;
    // Where an inverse fails, the render had no ray either, so its result can be ignored.
    Vec2 point = {static_cast<float>(x), static_cast<float>(y)};
    if (lens.model == Projection::fisheye) {
        Vec3 ray{0, 0, 1};
        fisheye_direction(distortion_of(lens), point, ray);
        return Double3{ray.x, ray.y, ray.z} * (1 / std::max<double>(std::abs(ray.z), 1e-9));
    }
    if (lens.distortion.empty()) return {x, y, 1};
    undistort(distortion_of(lens), point);
    return {point.x, point.y, 1};
}

std::vector<SurfacePoint> points_of(const ExportSource& source, const Views& views,
                                    std::size_t view, std::size_t most) {
    const StoredFrame& frame = views[view];
    const std::vector<float> depth = depth_of(source, frame);
    const ByteImage color = source.color(frame);
    std::vector<std::size_t> seen;
    for (std::size_t pixel = 0; pixel < depth.size(); ++pixel) {
        if (depth[pixel] > 0) seen.push_back(pixel);
    }
    const Affine to_world = frame.world_to_camera.inverse();
    const std::size_t count = std::min(most, seen.size());
    std::vector<SurfacePoint> points;
    for (std::size_t i = 0; i < count; ++i) {
        // Take one pixel from each run, at a golden-ratio offset, so that the points form no
        // stripes.
        const std::size_t first = seen.size() * i / count,
                          run = seen.size() * (i + 1) / count - first;
        const double offset = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
        const std::size_t pixel =
            seen[first + static_cast<std::size_t>(offset * static_cast<double>(run))];
        const Double3 ray = through_pixel(frame.lens, pixel, color.width);
        if (frame.lens.model == Projection::fisheye && length(ray) > kLongestRayForPoints) continue;
        const Double3 local = frame.lens.model == Projection::orthographic
                                  ? Double3{ray.x, ray.y, depth[pixel]}
                                  : ray * depth[pixel];
        const std::uint8_t* rgb = &color.values[4 * pixel];
        const std::size_t row = pixel / color.width;
        points.push_back(
            {to_world.point(local),
             {rgb[0], rgb[1], rgb[2]},
             view,
             {static_cast<double>(pixel % color.width) + 0.5, static_cast<double>(row) + 0.5}});
    }
    return points;
}

}  // namespace

bool has_depth(const ExportSource& source, const Views& views) {
    return (source.passes.has("depth") || source.passes.has("distance")) &&
           views[0].lens.model != Projection::equirectangular;
}

std::vector<float> depth_of(const ExportSource& source, const StoredFrame& frame) {
    const bool is_depth = source.passes.has("depth");
    const FloatImage image = source.passes.values(frame, is_depth ? "depth" : "distance");
    std::vector<float> depth(image.pixel_count());
    for (std::size_t pixel = 0; pixel < depth.size(); ++pixel) {
        depth[pixel] = image.values[4 * pixel];
        if (is_depth || depth[pixel] <= 0 || frame.lens.model == Projection::orthographic) continue;
        const Double3 ray = through_pixel(frame.lens, pixel, image.width);
        depth[pixel] /= static_cast<float>(std::copysign(length(ray), ray.z));
    }
    return depth;
}

std::vector<SurfacePoint> sample_points(const ExportSource& source, const Views& views) {
    if (!has_depth(source, views)) {
        source.warn(
            views[0].lens.model == Projection::equirectangular
                ? "panoramas get no depth and no starting points"
                : R"(the export has no starting points, because the dataset has no depth; to get them, render with --set 'outputs.depth=["exr"]')");
        return {};
    }
    const bool has_training = std::ranges::count(views, "train", &StoredFrame::split) > 0;
    std::vector<std::size_t> usable;
    for (std::size_t i = 0; i < views.size(); ++i) {
        if (!has_training || views[i].split == "train") usable.push_back(i);
    }
    // The points of a clip are those of one moment, the earliest, so that nothing is smeared.
    const auto step_of = [&](std::size_t view) { return views[view].step; };
    const std::uint64_t first_step = step_of(std::ranges::min(usable, {}, step_of));
    std::erase_if(usable, [&](std::size_t view) { return step_of(view) != first_step; });
    std::vector<std::vector<SurfacePoint>> parts(std::min(usable.size(), kMostViewsForPoints));
    parallel_for(parts.size(), [&](std::size_t i) {
        parts[i] = points_of(source, views, usable[usable.size() * i / parts.size()],
                             kMostPoints / parts.size());
    });
    std::vector<SurfacePoint> points;
    for (const auto& part : parts) points.insert(points.end(), part.begin(), part.end());
    return points;
}

std::string ply_vertex_header(const std::string& format, std::size_t vertices) {
    std::string ply = fmt::format("ply\nformat {} 1.0\nelement vertex {}\n", format, vertices);
    for (const char* name : {"x", "y", "z", "nx", "ny", "nz"})
        ply += fmt::format("property float {}\n", name);
    for (const char* name : {"red", "green", "blue"})
        ply += fmt::format("property uchar {}\n", name);
    return ply;
}

std::string points_as_ply(const std::vector<SurfacePoint>& points) {
    std::string ply = ply_vertex_header("binary_little_endian", points.size()) + "end_header\n";
    for (const SurfacePoint& point : points) {
        for (std::size_t axis = 0; axis < 3; ++axis)
            append_binary(ply, static_cast<float>(point.position[axis]));
        append_binary(ply, 0.0f, 0.0f, 0.0f, point.color);
    }
    return ply;
}

}  // namespace raymill
