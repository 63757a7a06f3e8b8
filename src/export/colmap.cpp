// Exports a sparse model in COLMAP's binary format. COLMAP uses the same axes and pixel centres as
// the manifest.
#include <fmt/core.h>

#include "base/parallel.h"
#include "export/points.h"
#include "model/lens.h"

namespace raymill {
namespace {

// Returns a rotation's quaternion as w, x, y and z. Row k of the table is the quaternion times 4
// q[k], so the row with the largest diagonal entry is accurate even for a half turn.
std::array<double, 4> quaternion_of(const Matrix4& m) {
    const Matrix4 table = {
        {{1 + m[0][0] + m[1][1] + m[2][2], m[2][1] - m[1][2], m[0][2] - m[2][0], m[1][0] - m[0][1]},
         {m[2][1] - m[1][2], 1 + m[0][0] - m[1][1] - m[2][2], m[0][1] + m[1][0], m[0][2] + m[2][0]},
         {m[0][2] - m[2][0], m[0][1] + m[1][0], 1 - m[0][0] + m[1][1] - m[2][2], m[1][2] + m[2][1]},
         {m[1][0] - m[0][1], m[0][2] + m[2][0], m[1][2] + m[2][1],
          1 - m[0][0] - m[1][1] + m[2][2]}}};
    std::size_t best = 0;
    for (std::size_t k = 1; k < 4; ++k) best = table[k][k] > table[best][best] ? k : best;
    std::array<double, 4> q = table[best];
    const double size = std::hypot(std::hypot(q[0], q[1]), std::hypot(q[2], q[3]));
    for (double& part : q) part /= size;
    return q;
}

// Returns a camera's binary record without its id.
std::string colmap_camera(const Lens& lens, const RenderSettings& render) {
    constexpr std::int32_t kPinhole = 1, kOpenCv = 4, kOpenCvFisheye = 5, kFullOpenCv = 6;
    std::vector<double> distortion = lens.distortion;
    std::int32_t model = kPinhole;
    if (lens.model == Projection::fisheye) {
        model = kOpenCvFisheye;
        distortion.resize(4);
    } else if (!distortion.empty()) {
        model = distortion.size() <= 4 ? kOpenCv : kFullOpenCv;
        distortion.resize(model == kOpenCv ? 4 : 8);
    }
    std::string bytes;
    append_binary(bytes, model, std::uint64_t{render.width}, std::uint64_t{render.height}, lens.fx,
                  lens.fy, lens.cx, lens.cy);
    for (const double term : distortion) append_binary(bytes, term);
    return bytes;
}

class ColmapFormat : public ExportFormat {
  public:
    using ExportFormat::ExportFormat;

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views)
            frame.lens.model == Projection::fisheye ? refuse_skew(frame)
                                                    : require_perspective(frame);
    }

    void write(const Views& views, const std::filesystem::path& folder) override {
        for (const StoredFrame& frame : views) warn_about_readers(frame);
        parallel_for(views.size(), [&](std::size_t i) {
            source_.write_color(views[i], folder / "images" / name_of(views[i]));
        });
        const std::vector<SurfacePoint> points = sample_points(source_, views);
        std::map<std::string, std::uint32_t> camera_ids;
        std::string images, tracks, cameras, held_out;
        append_binary(images, std::uint64_t{views.size()});
        append_binary(tracks, std::uint64_t{points.size()});
        std::uint64_t next = 0;  // The index of the next point. COLMAP's ids count from 1.
        for (std::uint32_t view = 0; view < views.size(); ++view) {
            const StoredFrame& frame = views[view];
            const auto camera = camera_ids
                                    .emplace(colmap_camera(frame.lens, source_.dataset.render),
                                             camera_ids.size() + 1)
                                    .first;
            append_binary(images, view + 1, quaternion_of(frame.world_to_camera.rows()),
                          frame.world_to_camera.position, camera->second);
            images += name_of(frame) + '\0';
            std::string observations;
            std::uint32_t count = 0;
            for (; next < points.size() && points[next].view == view; ++next, ++count) {
                append_binary(observations, points[next].pixel, next + 1);
                append_binary(tracks, next + 1, points[next].position, points[next].color, 0.0,
                              std::uint64_t{1}, view + 1, count);
            }
            append_binary(images, std::uint64_t{count});
            images += observations;
            if (frame.split != "train") held_out += name_of(frame) + '\n';
        }
        append_binary(cameras, std::uint64_t{camera_ids.size()});
        for (const auto& [record, id] : camera_ids) {
            append_binary(cameras, id);
            cameras += record;
        }
        write_export_file(folder / "sparse/0/cameras.bin", cameras);
        write_export_file(folder / "sparse/0/images.bin", images);
        write_export_file(folder / "sparse/0/points3D.bin", tracks);
        if (!held_out.empty()) write_export_file(folder / "sparse/0/test.txt", held_out);
    }

  private:
    // COLMAP's format has both the test views and the principal point, so neither is refused.
    void warn_about_readers(const StoredFrame& frame) const {
        if (frame.split != "train")
            source_.warn(
                "Gaussian splatting ignores sparse/0/test.txt, and so trains on the test views "
                "too. To hold them out, export with --format nerf and train with --eval; or set "
                "llffhold=0 in its scene/dataset_readers.py and train with --eval");
        const RenderSettings& render = source_.dataset.render;
        if (frame.lens.model == Projection::fisheye &&
            part_looking_back(frame.lens, render) != nullptr)
            source_.warn(
                "COLMAP's fisheye ends at 180 degrees, so it has no rays for the outer pixels of "
                "these images; nerfstudio's goes on");
        if (std::hypot(frame.lens.cx - render.width / 2.0, frame.lens.cy - render.height / 2.0) >
            kNegligiblePixels)
            source_.warn(
                "Gaussian splatting ignores cx and cy, and these cameras have a principal point "
                "off the centre. Render with cx and cy at half the width and height; or export "
                "with --format nerfstudio and train its splatfacto");
    }

    static std::string name_of(const StoredFrame& frame) {
        return fmt::format("{:09}.png", frame.id);
    }
};

}  // namespace

std::unique_ptr<ExportFormat> colmap_format(const ExportSource& source) {
    return std::make_unique<ColmapFormat>(source);
}

}  // namespace raymill
