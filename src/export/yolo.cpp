// Exports boxes or polygons in the layout that Ultralytics' YOLO reads.
#include "dataset/disk.h"
#include "export/batched_format.h"
#include "export/instances.h"
#include "export/outline.h"

namespace raymill {
namespace {

// Some readers round a corner to a pixel and others truncate it, and they then draw that pixel.
// Just short of its centre, both find the same one.
constexpr double kWithinPixel = 0.49;

// YAML takes JSON's strings, but it refuses some characters, and takes others for line breaks.
std::string yaml_string(const std::string& text) {
    const std::string escaped = Json(text).dump(-1, ' ', true);
    std::string result;
    for (std::size_t i = 0; i < escaped.size(); ++i) {
        const std::string_view rest = std::string_view(escaped).substr(i);
        if (rest.starts_with("\\ud") && rest[3] >= '8') {  // YAML has no surrogate pairs.
            const auto bits = [&](std::size_t at) {
                return std::stoul(std::string(rest.substr(at, 4)), nullptr, 16) & 0x3ff;
            };
            result += fmt::format("\\U{:08x}", 0x10000 + (bits(2) << 10 | bits(8)));
            i += 11;
        } else {
            result += rest[0];
            if (rest[0] == '\\') result += escaped[++i];
        }
    }
    return result;
}

class YoloFormat : public BatchedFormat {
  public:
    YoloFormat(const ExportSource& source, bool has_polygons)
        : BatchedFormat(source), has_polygons_(has_polygons) {
        source.require({.passes = passes_for_instances(source, has_polygons), .categories = true});
        for (const auto& category : source.dataset.categories)
            classes_.emplace(category.first, classes_.size());
    }

    bool needs_train() const override { return true; }

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) {
            require_plain_split(frame);
            if (!frame.has_boxes) refuse(frame, "no boxes in its record", "Render it again");
        }
    }

  private:
    void write_batch(const std::vector<Views>& batch) override {
        const auto write_frame = [&](const StoredFrame& frame, std::size_t /*index*/) {
            const std::string stem = frame.split + '/' + stem_of(frame);
            source_.write_color(frame, folder() / "images" / (stem + source_.color_extension()));
            write_export_file(folder() / "labels" / (stem + ".txt"), labels_of(frame));
            return frame.split;
        };
        map_frames(batch, write_frame, [&](const StoredFrame& /*frame*/, const std::string& split) {
            splits_.insert(split);
        });
    }

    // Without a "path", readers start from the folder of this file.
    void close() override {
        if (!splits_.contains("train")) source_.warn(R"(no frame has the split "train")");
        const char* val = splits_.contains("test") ? "test" : "train";
        if (splits_.contains("val")) {
            val = "val";
        } else {
            source_.warn(fmt::format(
                R"(no frame has the split "val", so that split repeats "{}"; the job's "splits" can set variants aside)",
                val));
        }
        std::string yaml = fmt::format("train: images/train\nval: images/{}\n", val);
        if (splits_.contains("test")) yaml += "test: images/test\n";
        yaml += fmt::format("nc: {}\nnames:\n", classes_.size());
        for (const auto& category : source_.dataset.categories)
            yaml += "  - " + yaml_string(category.second) + '\n';
        write_export_file(folder() / "data.yaml", yaml);
    }

    std::string labels_of(const StoredFrame& frame) const {
        std::optional<InstanceMasks> masks;
        if (has_polygons_) masks.emplace(source_, frame);
        std::string text;
        const auto add_pair = [&](double x, double y) {
            fmt::format_to(std::back_inserter(text), " {:.7f} {:.7f}",
                           x / source_.dataset.render.width, y / source_.dataset.render.height);
        };
        for (const LabelledInstance& instance : instances_of(source_, frame)) {
            text += std::to_string(classes_.at(instance.category_id));
            if (masks) {
                for (const auto& [x, y] : outline_of(masks->of(instance)))
                    add_pair(static_cast<double>(x) + kWithinPixel,
                             static_cast<double>(y) + kWithinPixel);
            } else {
                const auto [left, top, width, height] = instance.box;
                add_pair(left + width / 2.0, top + height / 2.0);
                add_pair(width, height);
            }
            text += '\n';
        }
        return text;
    }

    bool has_polygons_;
    std::map<std::uint32_t, std::size_t> classes_;  // by category id; they may have no gaps
    std::set<std::string> splits_;
};

}  // namespace

std::unique_ptr<ExportFormat> yolo_format(const ExportSource& source) {
    return std::make_unique<YoloFormat>(source, false);
}

std::unique_ptr<ExportFormat> yolo_segmentation_format(const ExportSource& source) {
    return std::make_unique<YoloFormat>(source, true);
}

}  // namespace raymill
