// Exports the layout of NeRF's synthetic scenes. Its readers assume one centred field of view for
// each split.
#include <fmt/core.h>

#include "base/parallel.h"
#include "export/points.h"

namespace raymill {
namespace {

class NerfFormat : public ExportFormat {
  public:
    using ExportFormat::ExportFormat;

    bool needs_train() const override { return true; }

    void check(const Views& views) const override {
        const double half_width = source_.dataset.render.width / 2.0,
                     half_height = source_.dataset.render.height / 2.0;
        const std::string remedy = "Use --format nerfstudio or colmap";
        std::map<std::string, const StoredFrame*> firsts;
        for (const StoredFrame& frame : views) {
            require_perspective(frame);
            require_plain_split(frame);
            const Lens& lens = frame.lens;
            const StoredFrame& first = *firsts.emplace(frame.split, &frame).first->second;
            require_centred_pinhole(frame, remedy);
            if (std::abs(lens.fx / first.lens.fx - 1) * std::max(half_width, half_height) >
                kNegligiblePixels)
                refuse(
                    frame,
                    fmt::format("another field of view than frame {} of the same split", first.id),
                    remedy);
        }
    }

    void write(const Views& views, const std::filesystem::path& folder) override {
        parallel_for(views.size(), [&](std::size_t i) {
            source_.write_color(views[i], folder / (stem_of(views[i]) + ".png"));
        });
        for (const auto& [split, frames] : by_split(views)) {
            Json transforms = {{"camera_angle_x", horizontal_angle(*frames[0])}};
            for (const StoredFrame* frame : frames) {
                Json entry = {{"file_path", "./" + stem_of(*frame)},
                              {"transform_matrix", frame->camera_to_world_opengl}};
                add_time(*frame, entry);
                transforms["frames"].push_back(entry);
            }
            write_export_file(folder / ("transforms_" + split + ".json"),
                              transforms.dump(1) + '\n');
        }
        if (const auto points = sample_points(source_, views); !points.empty())
            write_export_file(folder / "points3d.ply", points_as_ply(points));
    }

  private:
    // No other file name may start with this stem, or nvdiffrec could mistake that file for the
    // image.
    std::string stem_of(const StoredFrame& frame) const {
        return fmt::format("{}/r_{}", frame.split, source_.dataset.index_in_variant(frame));
    }
};

}  // namespace

std::unique_ptr<ExportFormat> nerf_format(const ExportSource& source) {
    return std::make_unique<NerfFormat>(source);
}

}  // namespace raymill
