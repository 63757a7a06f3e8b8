// Exports COCO instance annotations, with one file for each split.
#include "export/batched_format.h"
#include "export/coco_file.h"
#include "export/instances.h"

namespace raymill {
namespace {

class CocoFormat : public BatchedFormat {
  public:
    explicit CocoFormat(const ExportSource& source) : BatchedFormat(source) {
        source.require({.passes = passes_for_instances(source, true), .categories = true});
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
        const InstanceMasks masks(source_, frame);
        std::vector<std::string> annotations;
        for (const LabelledInstance& instance : instances_of(source_, frame)) {
            const StoredObject& object = *instance.object;
            const Mask mask = masks.of(instance);
            Json annotation = {{"category_id", instance.category_id},
                               {"instance_id", object.id},
                               {"bbox", instance.box},
                               {"area", instance.pixels},
                               {"iscrowd", 0},
                               {"segmentation",
                                {{"size", {mask.image_height, mask.image_width}},
                                 {"counts", compress_run_lengths(run_lengths_of(mask))}}}};
            if (instance.part != nullptr) {
                annotation["part_id"] = instance.part->id;
            } else if (object.amodal_pixels > 0) {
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
