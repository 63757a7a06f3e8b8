#include "dataset/write/record.h"

#include <fmt/core.h>

#include "base/file.h"
#include "base/json.h"
#include "base/version.h"
#include "dataset/layout.h"
#include "model/lens.h"
#include "model/pose.h"

namespace raymill {
namespace {

using Record = nlohmann::ordered_json;

Record camera_record(const CameraDescription& camera, const RenderSettings& render) {
    const Lens& lens = camera.lens;
    const bool is_distorted_pinhole = lens.model == Projection::pinhole && !lens.distortion.empty();
    Record record = {
        {"model", is_distorted_pinhole ? "opencv" : name_of(lens.model)},
        {"width", render.width},
        {"height", render.height},
        {"K", {{lens.fx, lens.skew, lens.cx}, {0.0, lens.fy, lens.cy}, {0.0, 0.0, 1.0}}},
        {"world_to_camera", camera.camera_to_world.inverse().rows()},
        {"camera_to_world_opengl", swap_opencv_and_opengl(camera.camera_to_world).rows()}};
    if (!lens.distortion.empty()) record["distortion"] = lens.distortion;
    if (lens.aperture_radius > 0) {
        record["aperture_radius"] = lens.aperture_radius;
        record["focus_distance"] = lens.focus_distance;
    }
    return record;
}

// A record is written as text, member by member, since its parameters and objects can be thousands.
class RecordText {
  public:
    RecordText(const Job& job, const FrameDescription& frame, const char* status) {
        Record head = {{"id", frame.id},     {"variant", frame.variant},   {"draw", frame.draw},
                       {"view", frame.view}, {"view_set", frame.view_set}, {"split", frame.split}};
        if (frame.step) {
            head["step"] = *frame.step;
            head["time"] = frame.seconds;
        }
        if (!frame.rig_camera.empty()) {
            head["rig_camera"] = frame.rig_camera;
            head["rig_view"] = frame.rig_view;
        }
        if (status != nullptr) head["status"] = status;
        text_ = text_of(head);
        text_.pop_back();
        start("parameters") += frame.parameters;
        if (frame.camera) add("camera", camera_record(*frame.camera, job.render));
    }

    void add(const char* key, const Record& value) { start(key) += text_of(value); }

    // Without `images`, the objects get neither their boxes nor their transforms.
    void add_objects(const SceneRecord& scene, const ImageRecord* images) {
        start("objects") += '[';
        for (const ObjectRecord& object : scene.objects) {
            if (&object != scene.objects.data()) text_ += ',';
            fmt::format_to(std::back_inserter(text_), R"({{"id":{})", object.description->id);
            start("name") += json_text(object.description->name);
            const std::optional<std::string>& category = object.description->category;
            start("category") += category ? json_text(*category) : "null";
            if (images != nullptr) {
                const auto index = static_cast<std::size_t>(&object - scene.objects.data());
                add_measurements(
                    object, images->object_stats,
                    images->amodal_stats.empty() ? nullptr : &images->amodal_stats[index]);
                if (images->part_stats) add_parts(object, *images->part_stats);
            }
            text_ += '}';
        }
        text_ += ']';
    }

    std::string finish(const std::optional<WorkerRecord>& worker) {
        if (worker) {
            Record fields = {
                {"rank", worker->rank},     {"host", worker->host},
                {"device", worker->device}, {"model", worker->model},
                {"build", kVersion},        {"seconds", std::round(worker->seconds * 1e6) / 1e6}};
            if (!worker->denoiser.empty()) fields["denoiser"] = worker->denoiser;
            add("worker", fields);
        }
        return std::move(text_ += '}');
    }

  private:
    // A message may quote a name that is not UTF-8.
    static std::string text_of(const Record& value) {
        return value.dump(-1, ' ', false, Record::error_handler_t::replace);
    }

    std::string& start(const char* key) { return text_.append(",\"").append(key).append("\":"); }

    void add_amodal(const AmodalStats& whole, std::uint64_t visible_pixels) {
        if (whole.pixels == 0) {
            text_ += R"(,"amodal_bbox":null,"amodal_pixels":0,"visible_fraction":0.0)";
            return;
        }
        fmt::format_to(std::back_inserter(text_),
                       R"(,"amodal_bbox":[{},{},{},{}],"amodal_pixels":{})", whole.left, whole.top,
                       whole.right - whole.left, whole.bottom - whole.top, whole.pixels);
        append_json_number(start("visible_fraction"),
                           static_cast<double>(visible_pixels) / static_cast<double>(whole.pixels));
    }

    void add_box(const ObjectStats& seen) {
        fmt::format_to(std::back_inserter(text_), R"(,"bbox":[{},{},{},{}],"pixels":{})", seen.left,
                       seen.top, seen.right - seen.left, seen.bottom - seen.top, seen.pixels);
    }

    void add_parts(const ObjectRecord& object, const PartStats& stats) {
        start("parts") += '[';
        if (const auto visible = stats.find(object.description->id); visible != stats.end()) {
            for (const auto& [id, seen] : visible->second) {
                const PartLabel label =
                    object.parts ? object.parts->at(id - 1) : PartLabel{kDefaultPartName, {}};
                if (text_.back() != '[') text_ += ',';
                fmt::format_to(std::back_inserter(text_), R"({{"id":{})", id);
                start("name") += json_text(label.name);
                start("category") += label.category ? json_text(*label.category) : "null";
                add_box(seen);
                text_ += '}';
            }
        }
        text_ += ']';
    }

    void add_measurements(const ObjectRecord& object, const ObjectStatsById& stats,
                          const AmodalStats* amodal) {
        const auto found = stats.find(object.description->id);
        if (found != stats.end()) {
            add_box(found->second);
        } else {
            text_ += R"(,"bbox":null,"pixels":0)";
        }
        if (amodal != nullptr) add_amodal(*amodal, found != stats.end() ? found->second.pixels : 0);
        start("object_to_world");
        char separator = '[';
        for (const std::array<double, 4>& row : object.to_world.rows()) {
            text_ += std::exchange(separator, ',');
            append_json_numbers(text_, row);
        }
        text_ += ']';
    }

    std::string text_;
};

}  // namespace

std::optional<std::string> empty_frame_warning(const SceneRecord& scene,
                                               const ObjectStatsById& stats) {
    const auto catches_shadows = [](const ObjectRecord& object) {
        return object.description->settings.shadow_catcher;
    };
    if (!stats.empty() || std::ranges::all_of(scene.objects, catches_shadows)) return std::nullopt;
    return "no pixel of the frame shows an object: each is out of view, too small, or less opaque "
           "than render.label_opacity; check the camera, the scale and the opacity";
}

std::string frame_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene,
                         const ImageRecord& images, const WorkerRecord& worker) {
    RecordText record(job, frame, "ok");
    record.add_objects(scene, &images);

    Record files = Record::object();
    for (const FileRecord& file : images.files) {
        Record& entry = files[file.output.key()] = {
            {"path", file.path}, {"bytes", file.bytes}, {"checksum", checksum_text(file.hash)}};
        if (file.output.has_depth_scale()) entry["depth_scale"] = job.render.depth_scale;
    }
    record.add("files", files);

    // The names are distinct, so they are appended without the search that inserting makes.
    Record::object_t inputs;
    for (const auto& [name, hash] : scene.files->hashes)
        inputs.emplace_back(name, checksum_text(hash));
    record.add("inputs", inputs);

    Record warnings = scene.warnings;
    for (const std::string& warning : images.warnings) warnings.push_back(warning);
    record.add("warnings", warnings);
    return record.finish(worker);
}

std::string failure_record(const Job& job, const FrameDescription& frame, const std::string& error,
                           const std::optional<WorkerRecord>& worker) {
    RecordText record(job, frame, "failed");
    record.add("error", error);
    return record.finish(worker);
}

std::string plan_record(const Job& job, const FrameDescription& frame, const SceneRecord& scene) {
    RecordText record(job, frame, nullptr);
    record.add_objects(scene, nullptr);
    const Layout layout = Layout::of(job);
    Record files;
    for (const Output& output : job.outputs)
        files[output.key()]["path"] =
            layout.is_packed() ? tar_path(layout.tar_of(frame.id)) : frame_path(frame.id, output);
    record.add("files", files);
    return record.finish(std::nullopt);
}

}  // namespace raymill
