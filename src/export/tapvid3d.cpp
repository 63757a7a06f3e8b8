// Exports clips with their tracks, as the .npz files of TAPVid-3D.
#include <fmt/core.h>

#include "base/error.h"
#include "base/parallel.h"
#include "export/clip_format.h"
#include "image/npy.h"

namespace raymill {
namespace {

template <class Values>
std::string array_of(std::string_view type, const std::vector<std::size_t>& shape,
                     const Values& values) {
    return encode_npy(type, shape, std::as_bytes(std::span(values)));
}

// NumPy pads strings of bytes with zeros to one length, and drops those again. No JPEG ends in one.
std::string array_of_files(const std::vector<std::string>& files) {
    const std::size_t longest = std::ranges::max(files, {}, &std::string::size).size();
    std::string padded;
    for (const std::string& file : files) padded.append(file).append(longest - file.size(), '\0');
    return array_of(fmt::format("|S{}", longest), {files.size()}, padded);
}

// A track's query is where it is first visible.
std::vector<float> queries_of(const std::vector<std::vector<Vec4>>& steps) {
    std::vector<float> queries;
    for (std::size_t point = 0; point < steps[0].size(); ++point) {
        const auto seen =
            std::ranges::find_if(steps, [&](const auto& rows) { return rows[point].w > 0; });
        const auto step = seen == steps.end() ? 0 : static_cast<std::size_t>(seen - steps.begin());
        const Vec3 row = steps[step][point].xyz;
        queries.insert(queries.end(), {row.x, row.y, static_cast<float>(step)});
    }
    return queries;
}

class Tapvid3dFormat : public ClipFormat {
  public:
    explicit Tapvid3dFormat(const ExportSource& source) : ClipFormat(source, {.tracks = true}) {}

    void check(const Views& views) const override {
        const std::string remedy =
            "Render with a pinhole camera whose lens stays the same through a clip";
        for (const Clip clip : whole_clips(views)) {
            for (const StoredFrame& frame : clip) {
                require_perspective(frame, remedy);
                require_plain_split(frame);
                if (!frame.lens.distortion.empty()) refuse(frame, "lens distortion", remedy);
                if (frame.lens != clip[0].lens)
                    refuse(frame, "another lens than the first of its clip", remedy);
            }
        }
    }

  private:
    void write_clip(Clip clip, const std::string& name,
                    const std::filesystem::path& folder) override {
        std::vector<std::string> images(clip.size());
        std::vector<std::vector<Vec4>> steps(clip.size());
        parallel_for(clip.size(), [&](std::size_t step) {
            images[step] = source_.color_as_jpeg(clip[step]);
            steps[step] = source_.passes.tracks(clip[step]);
        });
        const Lens& lens = clip[0].lens;
        std::vector<float> points;
        std::vector<std::uint8_t> visibility;
        std::vector<Matrix4> extrinsics;
        for (std::size_t step = 0; step < clip.size(); ++step) {
            extrinsics.push_back(clip[step].world_to_camera.rows());
            for (const auto& [row, is_visible] : steps[step]) {
                points.insert(points.end(),
                              {static_cast<float>((row.x - lens.cx) / lens.fx * row.z),
                               static_cast<float>((row.y - lens.cy) / lens.fy * row.z), row.z});
                visibility.push_back(is_visible > 0 ? 1 : 0);
            }
        }
        const std::size_t count = steps[0].size();
        const std::map<std::string, std::string> arrays = {
            {"images_jpeg_bytes", array_of_files(images)},
            {"tracks_XYZ", array_of("<f4", {clip.size(), count, 3}, points)},
            {"visibility", array_of("|b1", {clip.size(), count}, visibility)},
            {"queries_xyt", array_of("<f4", {count, 3}, queries_of(steps))},
            {"fx_fy_cx_cy", array_of("<f8", {4}, std::array{lens.fx, lens.fy, lens.cx, lens.cy})},
            {"extrinsics_w2c", array_of("<f8", {clip.size(), 4, 4}, extrinsics)}};
        write_export_file(folder / clip[0].split / (name + ".npz"),
                          in_context("the clip " + name, [&] { return encode_npz(arrays); }));
    }
};

}  // namespace

std::unique_ptr<ExportFormat> tapvid3d_format(const ExportSource& source) {
    return std::make_unique<Tapvid3dFormat>(source);
}

}  // namespace raymill
