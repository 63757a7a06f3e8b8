// Exports clips with their flow, in the layout of MPI Sintel.
#include <fmt/core.h>

#include "base/parallel.h"
#include "dataset/disk.h"
#include "export/clip_format.h"
#include "export/points.h"
#include "image/png.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// This is Middlebury's format.
std::string encode_flo(const FloatImage& flow) {
    std::string bytes;
    append_binary(bytes, 202021.25f, static_cast<std::int32_t>(flow.width),
                  static_cast<std::int32_t>(flow.height));
    for (std::size_t i = 0; i < flow.values.size(); i += 4)
        append_binary(bytes, flow.values[i], flow.values[i + 1]);
    return bytes;
}

std::string encode_occlusions(const FloatImage& flow) {
    PassImage mask(flow.width, flow.height, 1, SampleType::byte);
    for (std::size_t i = 0; i < mask.bytes.size(); ++i)
        mask.bytes[i] = flow.values[4 * i + 2] > 0 ? 0 : 255;
    return encode_png(mask);
}

class SintelFormat : public ClipFormat {
  public:
    explicit SintelFormat(const ExportSource& source) : ClipFormat(source, {.passes = {"flow"}}) {}

    bool needs_train() const override { return true; }

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) require_plain_split(frame);
    }

  private:
    // Readers sort the files by name, so all of a clip's have the same number of digits.
    void write_clip(Clip clip, const std::string& name, const fs::path& folder) override {
        const fs::path root = folder / (clip[0].split == "train" ? "training" : clip[0].split);
        const std::size_t digits = std::max<std::size_t>(std::to_string(clip.size()).size(), 4);
        parallel_for(clip.size(), [&](std::size_t step) {
            const auto path = [&](const char* kind, const char* extension) {
                return root / kind / name /
                       fmt::format("frame_{:0{}}.{}", step + 1, digits, extension);
            };
            source_.write_color(clip[step], path("final", "png"), Alpha::drop);
            make_folders(path("clean", "png").parent_path());
            std::error_code no_link;
            if (!source_.options.copies)
                fs::create_hard_link(path("final", "png"), path("clean", "png"), no_link);
            if (source_.options.copies || no_link)
                source_.write_color(clip[step], path("clean", "png"), Alpha::drop);
            if (step + 1 == clip.size()) return;
            const FloatImage flow = source_.passes.values(clip[step], "flow");
            write_export_file(path("flow", "flo"), encode_flo(flow));
            write_export_file(path("occlusions", "png"), encode_occlusions(flow));
        });
    }
};

}  // namespace

std::unique_ptr<ExportFormat> sintel_format(const ExportSource& source) {
    return std::make_unique<SintelFormat>(source);
}

}  // namespace raymill
