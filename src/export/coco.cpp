// Exports COCO instance annotations, with one file for each split.
#include "export/batched_format.h"
#include "export/coco_file.h"
#include "export/masks.h"

namespace raymill {
namespace {

class CocoFormat : public BatchedFormat {
  public:
    explicit CocoFormat(const ExportSource& source) : BatchedFormat(source) {
        source.require({.passes = {"instance"}, .categories = true});
    }

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) require_plain_split(frame);
    }

  private:
    void write_batch(const std::vector<Views>& batch) override {
        make_folders(folder() / "annotations");
        const auto write_frame = [&](const StoredFrame& frame, std::size_t /*index*/) {
            source_.write_color(frame, folder() / frame.split / name_of(frame));
            return annotations_of(frame);
        };
        map_frames(batch, write_frame, [&](const StoredFrame& frame, const auto& annotations) {
            const std::string name = "instances_" + frame.split + ".json";
            files_.try_emplace(frame.split, folder() / "annotations" / name, source_.dataset)
                .first->second.add(frame.id, name_of(frame), annotations);
        });
    }

    void close() override {
        for (auto& [split, file] : files_) file.close();
    }

    std::string name_of(const StoredFrame& frame) const {
        return stem_of(frame) + source_.color_extension();
    }

    std::vector<std::string> annotations_of(const StoredFrame& frame) const {
        const PassImage instances = source_.passes.instances(frame);
        std::vector<std::string> annotations;
        for (const StoredObject& object : frame.objects) {
            if (!source_.is_annotated(object)) continue;
            const RunLengths runs = run_lengths_of(visible_mask(instances, object));
            Json annotation = {{"category_id", source_.category_id(object)},
                               {"instance_id", object.id},
                               {"bbox", object.box},
                               {"area", object.pixels},
                               {"iscrowd", 0},
                               {"segmentation",
                                {{"size", {instances.height, instances.width}},
                                 {"counts", compress_run_lengths(runs)}}}};
            if (object.amodal_pixels > 0) {
                annotation["amodal_bbox"] = object.amodal_box;
                annotation["visible_fraction"] = object.visible_fraction();
            }
            annotations.push_back(annotation.dump());
        }
        return annotations;
    }

    std::map<std::string, CocoFile> files_;
};

}  // namespace

std::unique_ptr<ExportFormat> coco_format(const ExportSource& source) {
    return std::make_unique<CocoFormat>(source);
}

}  // namespace raymill
