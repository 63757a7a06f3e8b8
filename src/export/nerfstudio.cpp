// Exports nerfstudio's transforms.json, with intrinsics for each frame.
#include <fmt/core.h>

#include <cstring>
#include <numbers>

#include "base/parallel.h"
#include "export/points.h"
#include "image/png.h"
#include "kernels/film/pass_buffer.h"

namespace raymill {
namespace {

class NerfstudioFormat : public ExportFormat {
  public:
    explicit NerfstudioFormat(const ExportSource& source)
        : ExportFormat(source), masks_(source.options.masks) {
        if (masks_.empty()) masks_ = source.passes.has("instance") ? "instance" : "none";
        if (masks_ == "instance") source.require_pass("instance", "--masks instance");
    }

    bool needs_train() const override { return true; }

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) {
            refuse_skew(frame);
            if (frame.lens.model != views[0].lens.model)
                refuse(frame, fmt::format("another camera model than frame {}", views[0].id),
                       "Render each model as a job of its own");
            // nerfstudio's k4 is a further term of the radial polynomial, while OpenCV's k4 is in
            // the denominator.
            if (frame.lens.distortion.size() > 5)
                refuse(frame, "the distortion terms k4 to k6", "Use --format colmap");
        }
    }

    void write(const Views& views, const std::filesystem::path& folder) override {
        const bool with_depth = has_depth(source_, views);
        std::vector<Json> frames(views.size());
        parallel_for(views.size(), [&](std::size_t i) {
            const StoredFrame& frame = views[i];
            frames[i] = camera_of(frame);
            add_time(frame, frames[i]);
            const auto register_file = [&](const char* key, const char* kind) {
                frames[i][key] = path_of(frame, kind);
                return folder / path_of(frame, kind);
            };
            source_.write_color(frame, register_file("file_path", "images"));
            if (with_depth) write_depth(frame, register_file("depth_file_path", "depths"));
            if (masks_ != "none")
                write_export_file(register_file("mask_path", "masks"), encode_png(mask_of(frame)));
        });
        Json transforms = {{"camera_model", model_name(views[0].lens.model)}, {"frames", frames}};
        // Without lists of file names, nerfstudio chooses by itself which frames to hold out.
        if (std::ranges::count(views, "train", &StoredFrame::split) < std::ssize(views)) {
            for (const auto& [split, split_frames] : by_split(views)) {
                for (const StoredFrame* frame : split_frames)
                    transforms[split + "_filenames"].push_back(path_of(*frame, "images"));
            }
        }
        if (const auto points = sample_points(source_, views); !points.empty()) {
            transforms["ply_file_path"] = "points3d.ply";
            write_export_file(folder / "points3d.ply", points_as_ply(points));
        }
        write_export_file(folder / "transforms.json", transforms.dump(1) + '\n');
    }

  private:
    static constexpr double kMillimetre = 0.001;

    static std::string path_of(const StoredFrame& frame, const char* kind) {
        return fmt::format("{}/{:09}.png", kind, frame.id);
    }

    static const char* model_name(Projection model) {
        if (model == Projection::equirectangular) return "EQUIRECTANGULAR";
        if (model == Projection::fisheye) return "OPENCV_FISHEYE";
        return model == Projection::orthographic ? "ORTHOPHOTO" : "OPENCV";
    }

    Json camera_of(const StoredFrame& frame) const {
        const Lens& lens = frame.lens;
        // nerfstudio measures a panorama's focal length in pixels per half turn, and raymill in
        // pixels per radian.
        const double unit = lens.model == Projection::equirectangular ? std::numbers::pi : 1;
        Json camera = {{"transform_matrix", frame.camera_to_world_opengl},
                       {"fl_x", lens.fx * unit},
                       {"fl_y", lens.fy * unit},
                       {"cx", lens.cx},
                       {"cy", lens.cy},
                       {"w", source_.dataset.render.width},
                       {"h", source_.dataset.render.height}};
        constexpr std::array kNames = {"k1", "k2", "p1", "p2", "k3"};
        constexpr std::array kFisheyeNames = {"k1", "k2", "k3", "k4"};
        for (std::size_t i = 0; i < lens.distortion.size(); ++i)
            camera[lens.model == Projection::fisheye ? kFisheyeNames.at(i) : kNames.at(i)] =
                lens.distortion[i];
        return camera;
    }

    void write_depth(const StoredFrame& frame, const std::filesystem::path& path) const {
        const RenderSettings& render = source_.dataset.render;
        const StoredFile* png = PassReader::png_of(frame, "depth");
        if (png != nullptr && render.depth_scale == kMillimetre)
            return source_.link_or_copy(*png, path);
        const std::vector<float> depth = depth_of(source_, frame);
        if (std::ranges::max(depth) > 65535.5 * kMillimetre)
            source_.warn(
                "depth beyond 65.535 does not fit in 16 bits of millimetres, and is written as 0, "
                "which means unknown");
        PassImage depth_image(render.width, render.height, 1, SampleType::word);
        for (std::size_t i = 0; i < depth.size(); ++i) {
            const std::uint16_t word = to_word(depth[i], kMillimetre);
            std::memcpy(&depth_image.bytes[2 * i], &word, sizeof(word));
        }
        write_export_file(path, encode_png(depth_image));
    }

    PassImage mask_of(const StoredFrame& frame) const {
        PassImage mask(source_.dataset.render.width, source_.dataset.render.height, 1,
                       SampleType::byte);
        const auto fill = [&](const auto& image, std::size_t channel, auto least) {
            for (std::size_t i = 0; i < mask.bytes.size(); ++i)
                mask.bytes[i] = image.values[4 * i + channel] >= least ? 255 : 0;
        };
        if (masks_ == "alpha") {
            fill(source_.color(frame), 3, 128);
        } else {
            fill(source_.passes.values(frame, "instance"), 0, 1.0f);
        }
        return mask;
    }

    std::string masks_;
};

}  // namespace

std::unique_ptr<ExportFormat> nerfstudio_format(const ExportSource& source) {
    return std::make_unique<NerfstudioFormat>(source);
}

}  // namespace raymill
