#include "export/export.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "dataset/disk.h"
#include "export/format.h"
#include "export/instances.h"
#include "export/staging.h"
#include "schedule/frame_set.h"

namespace raymill {
namespace {

struct FormatInfo {
    const char* name;
    std::unique_ptr<ExportFormat> (*make)(const ExportSource&);
    bool takes_masks = false;
    bool filters_objects = false;
};

constexpr auto kExportFormats = std::to_array<FormatInfo>({
    {.name = "nerf", .make = nerf_format},
    {.name = "nerfstudio", .make = nerfstudio_format, .takes_masks = true},
    {.name = "colmap", .make = colmap_format},
    {.name = "coco", .make = coco_format, .filters_objects = true},
    {.name = "bop", .make = bop_format},
    {.name = "yolo", .make = yolo_format, .filters_objects = true},
    {.name = "yolo-seg", .make = yolo_segmentation_format, .filters_objects = true},
    {.name = "trellis", .make = trellis_format},
    {.name = "zero123", .make = zero123_format},
    {.name = "sintel", .make = sintel_format},
    {.name = "tapvid3d", .make = tapvid3d_format},
});

std::unique_ptr<ExportFormat> format_for(const ExportSource& source) {
    for (const FormatInfo& format : kExportFormats) {
        if (source.options.format != format.name) continue;
        if (!format.takes_masks && !source.options.masks.empty())
            throw InputError("--masks: is only for --format nerfstudio");
        if (!format.filters_objects &&
            (source.options.least_area > 0 || source.options.least_visibility > 0))
            throw InputError(
                "--min-area and --min-visibility are only for --format coco, yolo and yolo-seg");
        return format.make(source);
    }
    throw InputError("--format: no format is named " + excerpt(source.options.format));
}

class Export {
  public:
    explicit Export(const ExportOptions& options) : source_(options), format_(format_for(source_)) {
        if (options.variants)
            chosen_ = in_context("--variants", [&] { return FrameSet::parse(*options.variants); });
    }

    ExportSummary run() {
        Staging::require_free(source_.options.output);
        source_.dataset.require_current_manifest();
        const Tally tally = for_each_variant([&](const Views& views) { format_->check(views); });
        require_finished(tally);
        require_train(tally.splits);
        const std::uint64_t variants =
            chosen_ ? chosen_->size() : source_.dataset.layout.frames / tally.views;
        if (!tally.has_annotations &&
            (source_.options.least_area > 0 || source_.options.least_visibility > 0))
            source_.warn("--min-area and --min-visibility leave no object with a label");
        format_->expect_views(tally.views);
        if (format_->is_by_variant()) warn_of_camera_lights();
        if (source_.dataset.frames_per_clip() > 1 && source_.options.format == "colmap")
            source_.warn(
                "this format has no time, so it takes the steps of a clip for views of one "
                "unchanging scene");
        Staging staging(source_.options.output);
        std::optional<DiskFile> index;
        if (format_->is_by_variant() && variants > 1)
            index.emplace(staging.folder() / "variants.jsonl", DiskFile::Mode::create);
        for_each_variant([&](const Views& views) {
            const std::string name = index ? fmt::format("{:06}", views[0].variant) : "";
            const Json parameters = format_->is_by_variant() ? shared_parameters(views) : Json();
            format_->write(views, staging.folder() / name);
            if (index)
                index->write(Json{{"folder", name},
                                  {"variant", views[0].variant},
                                  {"parameters", parameters}}
                                 .dump() +
                             '\n');
        });
        format_->finish();
        if (index) index->close();
        staging.publish();
        return {tally.summary.frames - source_.frames_left_out(), tally.summary.failed};
    }

  private:
    struct Tally {
        ExportSummary summary;
        std::uint64_t views = 0;  // Number of views per variant, or 0 until a frame reveals it.
        std::set<std::string> splits;
        bool has_annotations = false;
    };

    Tally for_each_variant(const std::function<void(const Views&)>& visit) const {
        Tally tally;
        Views views;
        source_.dataset.for_each_frame([&](StoredFrame frame) {
            tally.splits.insert(frame.split);
            if (frame.split == source_.options.train) frame.split = "train";
            if (frame.variant > 0)
                tally.views = (frame.id - source_.dataset.index_in_variant(frame)) / frame.variant;
            if (chosen_ && !chosen_->contains(frame.variant)) return;
            ++(frame.error ? tally.summary.failed : tally.summary.frames);
            if (frame.error) return;
            tally.has_annotations = tally.has_annotations || !instances_of(source_, frame).empty();
            if (!views.empty() && views[0].variant != frame.variant)
                visit(std::exchange(views, {}));
            views.push_back(std::move(frame));
        });
        if (!views.empty()) visit(views);
        if (tally.views == 0)
            tally.views = source_.dataset.layout.frames / source_.dataset.variant_count();
        return tally;
    }

    void require_finished(const Tally& tally) const {
        const std::string folder = source_.dataset.folder.string();
        const std::uint64_t frames = source_.dataset.layout.frames, variants = frames / tally.views;
        if (chosen_ && (chosen_->empty() || chosen_->count_below(variants) < chosen_->size()))
            throw InputError(
                fmt::format("--variants: the variants of {} are 0 to {}", folder, variants - 1));
        const std::uint64_t wanted = chosen_ ? chosen_->size() * tally.views : frames;
        const std::uint64_t recorded = tally.summary.frames + tally.summary.failed;
        if (tally.summary.frames == 0)
            throw InputError(fmt::format(
                "{0}: there is no finished frame to export; see raymill status {0}", folder));
        if (recorded < wanted && !source_.options.allows_missing)
            throw InputError(
                fmt::format("{}: is not finished: it lacks {} of {}. Run its render again, or add "
                            "--partial to export what is there",
                            folder, wanted - recorded, count_of(wanted, "frame")));
    }

    void require_train(const std::set<std::string>& splits) const {
        const std::string& train = source_.options.train;
        if (splits.contains(train) || (train == "train" && !format_->needs_train())) return;
        throw InputError(fmt::format(
            "{}: has no frame in the split {}, only in {}. Name the split to train on with --train",
            source_.dataset.folder.string(), brief(train), brief(splits)));
    }

    void warn_of_camera_lights() const {
        const Json lights =
            source_.dataset.header.value(Json::json_pointer("/job/scene/lights"), Json::object());
        for (const auto& light : lights.items()) {
            if (light.value().value("frame", "") == "camera" &&
                light.value().value("enabled", true))
                source_.warn("the light " + brief(light.key()) +
                             " moves with the camera, but this format takes the views of a variant "
                             "for one unchanging scene");
        }
    }

    Json shared_parameters(const Views& views) const {
        Json shared = Json::object();
        for (const auto& parameter : views[0].parameters.items()) {
            const auto agrees = [&](const StoredFrame& frame) {
                return frame.parameters.value(parameter.key(), Json()) == parameter.value();
            };
            if (std::ranges::all_of(views, agrees)) {
                shared[parameter.key()] = parameter.value();
            } else if (!parameter.key().starts_with("camera")) {
                source_.warn(parameter.key() +
                             " differs between the views of a variant, which this format takes for "
                             "one unchanging scene");
            }
        }
        return shared;
    }

    ExportSource source_;
    std::unique_ptr<ExportFormat> format_;
    std::optional<FrameSet> chosen_;
};

}  // namespace

std::vector<std::string> export_format_names() {
    std::vector<std::string> names(kExportFormats.size());
    std::ranges::transform(kExportFormats, names.begin(), &FormatInfo::name);
    return names;
}

ExportSummary export_dataset(const ExportOptions& options) { return Export(options).run(); }

}  // namespace raymill
