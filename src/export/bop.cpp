// Exports the scenewise layout of the Benchmark for 6D Object Pose Estimation. Its numbers are
// those that the BOP toolkit's calc_gt_info.py and calc_gt_coco.py would work out for the same
// masks.
#include <fmt/format.h>

#include <future>

#include "export/batched_format.h"
#include "export/bop_models.h"
#include "export/coco_file.h"
#include "export/masks.h"
#include "image/png.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kFramesPerScene = 1000;

// BOP's evaluation leaves out an object of which less than this share is visible.
constexpr double kLeastEvaluatedVisibility = 0.1;

// A frame's entries in the files of its folder, as JSON.
struct BopEntries {
    std::string camera, infos;
    std::vector<std::string> annotations;
};

// The JSON files of one folder of frames.
class BopScene {
  public:
    BopScene(const fs::path& folder, const StoredDataset& dataset)
        : cameras_(folder / "scene_camera.json", DiskFile::Mode::create),
          poses_(folder / "scene_gt.json", DiskFile::Mode::create),
          infos_(folder / "scene_gt_info.json", DiskFile::Mode::create),
          coco_(folder / "scene_gt_coco.json", dataset) {}

    bool is_full() const { return images_ == kFramesPerScene; }

    void add(const BopEntries& entries, const std::string& poses, const std::string& extension) {
        const std::string key = fmt::format("{}\n\"{}\": ", images_ > 0 ? ',' : '{', images_);
        cameras_.write(key + entries.camera);
        poses_.write(key + poses);
        infos_.write(key + entries.infos);
        coco_.add(images_, fmt::format("rgb/{:06}{}", images_, extension), entries.annotations);
        ++images_;
    }

    void close() {
        for (DiskFile* file : {&cameras_, &poses_, &infos_}) {
            file->write("\n}\n");
            file->close();
        }
        coco_.close();
    }

  private:
    DiskFile cameras_, poses_, infos_;
    CocoFile coco_;
    std::uint64_t images_ = 0;
};

std::array<double, 9> rotation_by_rows(const Affine& m) {
    return {m.x.x, m.y.x, m.z.x, m.x.y, m.y.y, m.z.y, m.x.z, m.y.z, m.z.z};
}

std::array<double, 3> translation_of(const Affine& m) {
    return {m.position.x, m.position.y, m.position.z};
}

Affine camera_in_millimetres(const StoredFrame& frame) {
    Affine world_to_camera = frame.world_to_camera;
    world_to_camera.position = world_to_camera.position * kMillimetresPerUnit;
    return world_to_camera;
}

// In scene_gt_info, a box ends at the centre of its last pixel.
template <class Number>
Json bop_box(const std::array<Number, 4>& box, bool is_visible) {
    return is_visible ? Json{box[0], box[1], box[2] - 1, box[3] - 1} : Json{-1, -1, -1, -1};
}

std::uint64_t count_with_depth(const Mask& mask, const PassImage& depth) {
    std::uint64_t count = 0;
    for (std::uint32_t y = mask.top; y < mask.top + mask.height; ++y) {
        const std::uint16_t* row = depth.values<std::uint16_t>() + std::size_t{y} * depth.width;
        for (std::uint32_t x = mask.left; x < mask.left + mask.width; ++x)
            count += mask.has(x, y) && row[x] > 0 ? 1 : 0;
    }
    return count;
}

class BopFormat : public BatchedFormat {
  public:
    explicit BopFormat(const ExportSource& source) : BatchedFormat(source), models_(source) {
        source.require({.passes = {"depth", "instance"}, .amodal = true, .categories = true});
    }

    void check(const Views& views) const override {
        for (const StoredFrame& frame : views) {
            require_plain_split(frame);
            require_perspective(frame, "Render with a pinhole camera");
            if (!frame.lens.distortion.empty())
                refuse(frame, "lens distortion", R"(Render without "distortion")");
            const auto is_alike = [](const StoredObject& a, const StoredObject& b) {
                return a.category == b.category && a.to_world == b.to_world;
            };
            if (&frame == views.data() || frame.parameters != views[0].parameters ||
                !std::ranges::equal(frame.objects, views[0].objects, is_alike))
                models_.add(frame);
        }
    }

  private:
    struct Split {
        std::uint64_t numbered = 0, recorded = 0;  // counts of frames
        std::optional<BopScene> scene;
    };

    fs::path scene_folder(const StoredFrame& frame, std::uint64_t number) const {
        return folder() / (frame.split + "_pbr") / fmt::format("{:06}", number / kFramesPerScene);
    }

    void write_batch(const std::vector<Views>& batch) override {
        if (splits_.empty()) {
            models_written_ = std::async(
                std::launch::async, [this, path = folder() / "models"] { models_.write(path); });
            write_sensor(batch[0][0].lens);
        }
        std::vector<std::uint64_t> numbers;
        for (const Views& views : batch) {
            for (const StoredFrame& frame : views)
                numbers.push_back(splits_[frame.split].numbered++);
        }
        const auto write = [&](const StoredFrame& frame, std::size_t index) {
            return write_frame(frame, scene_folder(frame, numbers[index]),
                               fmt::format("{:06}", numbers[index] % kFramesPerScene));
        };
        map_frames(batch, write, [&](const StoredFrame& frame, const BopEntries& entries) {
            if (models_written_.valid()) models_written_.get();
            Split& split = splits_.at(frame.split);
            if (!split.scene)
                split.scene.emplace(scene_folder(frame, split.recorded), source_.dataset);
            ++split.recorded;
            split.scene->add(entries, poses_of(frame), source_.color_extension());
            if (!split.scene->is_full()) return;
            split.scene->close();
            split.scene.reset();
        });
    }

    void close() override {
        for (auto& [name, split] : splits_) {
            if (split.scene) split.scene->close();
        }
    }

    double depth_scale() const { return source_.dataset.render.depth_scale * kMillimetresPerUnit; }

    void write_sensor(const Lens& lens) const {
        const Json camera = {{"fx", lens.fx},
                             {"fy", lens.fy},
                             {"cx", lens.cx - 0.5},
                             {"cy", lens.cy - 0.5},
                             {"width", source_.dataset.render.width},
                             {"height", source_.dataset.render.height},
                             {"depth_scale", depth_scale()}};
        write_export_file(folder() / "camera.json", camera.dump(1) + '\n');
    }

    // Returns the image that it wrote.
    PassImage write_depth(const StoredFrame& frame, const fs::path& path) const {
        PassImage depth = source_.passes.words(frame, "depth", [&] {
            source_.warn(
                "some depth is beyond 65,535 steps of render.depth_scale, and is exported as 0");
        });
        if (const StoredFile* png = PassReader::png_of(frame, "depth")) {
            source_.link_or_copy(*png, path);
        } else {
            write_export_file(path, encode_png(depth));
        }
        return depth;
    }

    BopEntries write_frame(const StoredFrame& frame, const fs::path& scene,
                           const std::string& stem) const {
        source_.write_color(frame, scene / "rgb" / (stem + source_.color_extension()), Alpha::drop);
        const PassImage depth = write_depth(frame, scene / "depth" / (stem + ".png"));
        const PassImage instances = source_.passes.ids(frame, "instance");
        const std::map<std::uint32_t, Mask> amodal = read_amodal_masks(source_.dataset, frame);

        make_folders(scene / "mask");
        make_folders(scene / "mask_visib");
        BopEntries entries;
        Json infos = Json::array();
        for (const StoredObject& object : frame.objects) {
            if (!object.category) continue;
            const Mask visible = visible_mask(instances, object);
            const Mask& whole = amodal.at(object.id);
            const std::string name = fmt::format("{}_{:06}.png", stem, infos.size());
            write_into_folder(scene / "mask" / name, encode_png(whole));
            write_into_folder(scene / "mask_visib" / name, encode_png(visible));
            infos.push_back({{"bbox_obj", bop_box(object.amodal_box, object.pixels > 0)},
                             {"bbox_visib", bop_box(object.box, object.pixels > 0)},
                             {"px_count_all", object.amodal_pixels},
                             {"px_count_valid", count_with_depth(whole, depth)},
                             {"px_count_visib", object.pixels},
                             {"visib_fract", object.visible_fraction()}});
            if (object.pixels > 0)
                entries.annotations.push_back(annotation_of(object, visible, whole));
        }
        const Lens& lens = frame.lens;
        const Affine world_to_camera = camera_in_millimetres(frame);
        entries.camera = Json{
            {"cam_K", {lens.fx, 0.0, lens.cx - 0.5, 0.0, lens.fy, lens.cy - 0.5, 0.0, 0.0, 1.0}},
            {"depth_scale", depth_scale()},
            {"cam_R_w2c", rotation_by_rows(world_to_camera)},
            {"cam_t_w2c", translation_of(world_to_camera)},
            {"frame_id",
             frame.id}}.dump();
        entries.infos = infos.dump();
        return entries;
    }

    std::string poses_of(const StoredFrame& frame) const {
        std::string text = "[";
        for (const StoredObject& object : frame.objects) {
            if (!object.category) continue;
            const Affine pose = camera_in_millimetres(frame) * models_.model_to_world(object);
            text += fmt::format(R"({}{{"obj_id":{},"cam_R_m2c":)", text.size() > 1 ? "," : "",
                                source_.category_id(object.category.value()));
            append_json_numbers(text, rotation_by_rows(pose));
            append_json_numbers(text.append(R"(,"cam_t_m2c":)"), translation_of(pose));
            text += '}';
        }
        return text + ']';
    }

    std::string annotation_of(const StoredObject& object, const Mask& visible,
                              const Mask& whole) const {
        return fmt::format(
            R"({{"category_id":{},"iscrowd":0,"area":{},"bbox":[{},{},{},{}],"ignore":{},)"
            R"("width":{},"height":{},"segmentation":{{"size":[{},{}],"counts":[{}]}}}})",
            source_.category_id(object.category.value()), object.pixels, whole.left, whole.top,
            whole.width, whole.height, object.visible_fraction() < kLeastEvaluatedVisibility,
            whole.image_width, whole.image_height, whole.image_height, whole.image_width,
            fmt::join(run_lengths_of(visible), ","));
    }

    mutable BopModels models_;          // check() collects them.
    std::future<void> models_written_;  // The first images are written meanwhile.
    std::map<std::string, Split> splits_;
};

}  // namespace

std::unique_ptr<ExportFormat> bop_format(const ExportSource& source) {
    return std::make_unique<BopFormat>(source);
}

}  // namespace raymill
