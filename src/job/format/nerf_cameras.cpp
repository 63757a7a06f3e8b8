#include "job/format/nerf_cameras.h"

#include <fmt/core.h>

#include <numbers>

#include "base/error.h"
#include "base/file.h"
#include "job/format/grammar.h"
#include "job/format/read_camera.h"
#include "job/format/text_file.h"
#include "job/lists/entry_list.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

// Looks up a key in a frame, and falls back to the top level of the file.
struct NerfFrame {
    JobNode frame, top;

    std::optional<JobNode> find(const char* key) const {
        if (frame.has(key) && !frame.json()[key].is_null()) return frame[key];
        if (top.has(key) && !top.json()[key].is_null()) return top[key];
        return std::nullopt;
    }

    double number_or(const char* key, double fallback, double low = -kLargest,
                     double high = kLargest) const {
        const std::optional<JobNode> node = find(key);
        return node ? check(rule::number(low, high), node->json(), node->path(), node->sources())
                          .get<double>()
                    : fallback;
    }

    // Returns the focal length in pixels for an image side of `size` pixels, or 0 if neither key is
    // given.
    double focal_length(const char* key, const char* angle_key, double size) const {
        const double angle = number_or(angle_key, 0, 1e-5, 3.14);
        const double by_angle = angle > 0 ? size / 2 / std::tan(angle / 2) : 0;
        const bool has_own_angle = by_angle > 0 && frame.has(angle_key) && !frame.has(key);
        return has_own_angle ? by_angle : number_or(key, by_angle, 1e-6);
    }
};

Json nerf_intrinsics(const NerfFrame& frame, const RenderSettings& render) {
    const double width = frame.number_or("w", render.width, 1);
    const double height = frame.number_or("h", render.height * width / render.width, 1);
    const double x = render.width / width;
    const double y = render.height / height;
    if (std::abs(height * x - render.height) > std::max(1.0, x)) {
        frame.frame.fail(
            fmt::format("is for {} x {} pixels, and {} x {} has another shape; set render.width "
                        "and render.height",
                        width, height, render.width, render.height));
    }
    // Without "w", the file is assumed to have the job's resolution. A principal point far from the
    // image centre contradicts that assumption.
    if (!frame.find("w") && std::abs(frame.number_or("cx", width / 2) / width - 0.5) > 0.2)
        frame.find("cx")->fail(fmt::format(
            R"(seems to be for another width than {}; add "w" and "h" to the file)", width));
    double fx = frame.focal_length("fl_x", "camera_angle_x", width);
    double fy = frame.focal_length("fl_y", "camera_angle_y", height);
    if (fx == 0 && fy == 0) return nullptr;
    if (fx == 0) fx = fy;
    if (fy == 0) fy = fx;
    return {{fx * x, 0, frame.number_or("cx", width / 2) * x},
            {0, fy * y, frame.number_or("cy", height / 2) * y},
            {0, 0, 1}};
}

Json nerf_lens(const NerfFrame& frame, const RenderSettings& render) {
    if (const auto fisheye = frame.find("is_fisheye"); fisheye && fisheye->json() == true)
        fisheye->fail("raymill has no fisheye lens");
    if (const auto model = frame.find("camera_model")) {
        check(rule::choice({"OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL",
                            "EQUIRECTANGULAR"}),
              model->json(), model->path(), model->sources());
        if (model->text() == "EQUIRECTANGULAR") return {{"model", "equirectangular"}};
    }
    Json lens = Json::object();
    if (Json matrix = nerf_intrinsics(frame, render); !matrix.is_null())
        lens = {{"model", "pinhole"}, {"K", std::move(matrix)}};
    if (frame.number_or("k4", 0) != 0)
        frame.find("k4")->fail("has no counterpart in OpenCV's lens model");
    std::vector<double> distortion;
    for (const char* key : {"k1", "k2", "p1", "p2", "k3"})
        distortion.push_back(frame.number_or(key, 0));
    if (distortion != std::vector<double>(distortion.size())) lens["distortion"] = distortion;
    return lens;
}

Json nerf_pose(const JobNode& frame) {
    if (!frame.has("transform_matrix")) frame.fail(R"(the key "transform_matrix" is missing)");
    const JobNode node = frame["transform_matrix"];
    Json rows = node.json();
    if (rows.is_array() && rows.size() == 3) rows.push_back({0, 0, 0, 1});
    rows = check(*rule_within(camera_rule(), "camera_to_world_opengl"), rows, node.path(),
                 node.sources());
    read_rigid(node.with(rows));
    return rows;
}

}  // namespace

NerfCameras::NerfCameras(const InputFile& file, const RenderSettings& render) {
    const Json json = in_context(
        file.path.string(), [&] { return parse_json(read_text_file(file.path, kMaxJsonBytes)); });
    // Hash the canonical JSON, so that a dataset still resumes after the file has been reformatted.
    std::string canonical;
    EntryList::append_json(canonical, json);
    hash_ = hash_bytes(canonical);
    sources_.add_file({}, file.path);
    const JobNode top(json, {}, sources_);
    if (!top.has("frames") || !json["frames"].is_array() || json["frames"].empty())
        top.fail(R"(is not a NeRF transforms file: it has no list of "frames")");
    for (const JobNode& frame : top["frames"].entries()) {
        Json camera = nerf_lens({frame, top}, render);
        camera["camera_to_world_opengl"] = nerf_pose(frame);
        cameras_.push_back(check(camera_rule(), camera, frame.path(), sources_));
    }
}

}  // namespace raymill
