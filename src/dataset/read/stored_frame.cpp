#include "dataset/read/stored_frame.h"

#include "base/error.h"

namespace raymill {
namespace {

Lens stored_lens(const Json& camera) {
    Lens lens;
    const auto model = camera.at("model").get<std::string>();
    if (model == "orthographic") lens.model = Projection::orthographic;
    if (model == "equirectangular") lens.model = Projection::equirectangular;
    if (model == "fisheye") lens.model = Projection::fisheye;
    const auto k = camera.at("K").get<std::array<std::array<double, 3>, 3>>();
    std::tie(lens.fx, lens.skew, lens.cx) = std::tuple_cat(k[0]);
    std::tie(std::ignore, lens.fy, lens.cy) = std::tuple_cat(k[1]);
    lens.distortion = camera.value("distortion", std::vector<double>());
    // Trailing zeros have no effect, and would require a camera model that fewer readers support.
    while (!lens.distortion.empty() && lens.distortion.back() == 0) lens.distortion.pop_back();
    return lens;
}

StoredObject stored_object(const Json& record) {
    StoredObject stored;
    record.at("id").get_to(stored.id);
    record.at("name").get_to(stored.name);
    if (record.value("category", Json()).is_string())
        stored.category = record["category"].get<std::string>();
    stored.to_world = Affine::from_rows(record.at("object_to_world").get<Matrix4>());
    stored.pixels = record.value("pixels", std::uint64_t{0});
    if (stored.pixels > 0) record.at("bbox").get_to(stored.box);
    stored.amodal_pixels = record.value("amodal_pixels", std::uint64_t{0});
    if (stored.amodal_pixels > 0) record.at("amodal_bbox").get_to(stored.amodal_box);
    if (!record.contains("parts")) return stored;
    for (const Json& part : record["parts"]) {
        StoredPart& own = stored.parts.emplace_back(
            StoredPart{part.at("id"), part.at("name"), {}, part.at("pixels"), part.at("bbox")});
        if (part.at("category").is_string()) own.category = part["category"].get<std::string>();
    }
    return stored;
}

StoredFile stored_file(const Json& record) {
    StoredFile file;
    record.at("path").get_to(file.path);
    record.at("bytes").get_to(file.bytes);
    record.at("checksum").get_to(file.checksum);
    if (record.contains("offset")) file.offset = record["offset"].get<std::uint64_t>();
    if (file.path.starts_with('/') || file.path.find("..") != std::string::npos)
        throw InputError("the path " + brief(file.path) + " leads out of the dataset");
    return file;
}

StoredFrame stored_frame(const Json& record) {
    StoredFrame frame;
    record.at("id").get_to(frame.id);
    record.at("variant").get_to(frame.variant);
    record.at("view").get_to(frame.view);
    frame.step = record.value("step", std::uint64_t{0});
    record.at("split").get_to(frame.split);
    if (record.at("status") != "ok") {
        frame.error = record.value("error", "");
        return frame;
    }
    frame.parameters = record.value("parameters", Json::object());
    const Json& camera = record.at("camera");
    frame.lens = stored_lens(camera);
    frame.world_to_camera = Affine::from_rows(camera.at("world_to_camera").get<Matrix4>());
    camera.at("camera_to_world_opengl").get_to(frame.camera_to_world_opengl);
    for (const Json& object : record.at("objects")) {
        frame.objects.push_back(stored_object(object));
        frame.has_boxes = object.contains("pixels");
    }
    for (const auto& file : record.at("files").items())
        frame.files[file.key()] = stored_file(file.value());
    frame.inputs = record.value("inputs", decltype(frame.inputs)());
    frame.warnings = record.value("warnings", std::vector<std::string>());
    const Json worker = record.value("worker", Json::object());
    frame.worker = {worker.value("rank", 0), worker.value("host", ""), worker.value("device", ""),
                    worker.value("model", ""), worker.value("seconds", 0.0)};
    return frame;
}

}  // namespace

StoredFrame parse_frame(std::string_view record) {
    try {
        return stored_frame(Json::parse(record));
    } catch (const Json::exception& error) {
        const std::string cause = error.what();
        throw InputError("is not a frame's record:" + cause.substr(cause.find(']') + 1, 200));
    }
}

}  // namespace raymill
