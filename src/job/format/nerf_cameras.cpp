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

// These are the terms of nerfstudio's "distortion_params", in its order.
constexpr std::array<std::string_view, 6> kDistortionTerms = {"k1", "k2", "k3", "k4", "p1", "p2"};

// A file is refused if one of these keys of instant-ngp or nerfstudio is in effect.
constexpr auto kUnsupportedKeys = std::to_array<std::array<const char*, 2>>({
    {"fisheye_crop_radius", "raymill does not crop a fisheye's image"},
    {"ftheta_p0", "raymill has no f-theta lens"},
    {"ftheta_p1", "raymill has no f-theta lens"},
    {"ftheta_p2", "raymill has no f-theta lens"},
    {"ftheta_p3", "raymill has no f-theta lens"},
    {"ftheta_p4", "raymill has no f-theta lens"},
    {"k5", "raymill reads only k1, k2, k3, p1 and p2 from a transforms file"},
    {"k6", "raymill reads only k1, k2, k3, p1 and p2 from a transforms file"},
    {"rolling_shutter", "raymill has no rolling shutter"},
    {"equirectangular", R"(raymill has only the panorama that instant-ngp calls "latlong")"},
    {"orthographic",
     R"(raymill reads no such camera from a transforms file, but a view set takes "model")"},
});

bool is_in_effect(const Json& value) {
    if (value.is_array()) return std::any_of(value.begin(), value.end(), is_in_effect);
    return !value.is_null() && value != false && value != 0;
}

std::optional<JobNode> key_of(const JobNode& level, const std::string& key) {
    if (level.has(key) && !level.json()[key].is_null()) return level[key];
    return std::nullopt;
}

double number_in(const JobNode& node, double low = -kLargest, double high = kLargest) {
    return check(rule::number(low, high), node.json(), node.path(), node.sources()).get<double>();
}

// Returns the focal length in pixels that a frame, or the top of the file, gives for the axis "x"
// or "y" of `size` pixels. Returns 0 if it gives none.
double focal_length_in(const JobNode& level, const std::string& axis, double size) {
    const auto of_angle = [&](double radians) { return size / 2 / std::tan(radians / 2); };
    std::optional<JobNode> given = key_of(level, "fl_" + axis);
    double pixels = given ? number_in(*given, 1e-6) : 0;
    if (!given) {
        given = key_of(level, "camera_angle_" + axis);
        if (given) pixels = of_angle(number_in(*given, 1e-5, 3.14));
    }
    const std::optional<JobNode> fov = key_of(level, axis + "_fov");
    if (!fov) return pixels;
    const double by_fov = of_angle(number_in(*fov, 0.001, 179.9) * std::numbers::pi / 180);
    if (!given) return by_fov;
    // instant-ngp would take this key and nerfstudio the other, so neither can be preferred.
    if (std::abs(by_fov / pixels - 1) > 1e-3)
        fov->fail(fmt::format(
            R"(gives a focal length of {:.6g} pixels, but "{}" gives {:.6g}; remove one of them)",
            by_fov, given->key(), pixels));
    return pixels;
}

// Looks up a key in a frame, and falls back to the top level of the file.
struct NerfFrame {
    JobNode frame, top;

    std::optional<JobNode> find(const char* key) const {
        const std::optional<JobNode> own = key_of(frame, key);
        return own ? own : key_of(top, key);
    }

    double number_or(const char* key, double fallback, double low = -kLargest) const {
        const std::optional<JobNode> node = find(key);
        return node ? number_in(*node, low) : fallback;
    }

    double focal_length(const std::string& axis, double size) const {
        const double own = focal_length_in(frame, axis, size);
        return own > 0 ? own : focal_length_in(top, axis, size);
    }

    // As in nerfstudio, "distortion_params" beats the single terms beside it.
    std::optional<JobNode> distortion_term(const std::string& name) const {
        const auto index = std::ranges::find(kDistortionTerms, name) - kDistortionTerms.begin();
        for (const JobNode* level : {&frame, &top}) {
            if (const std::optional<JobNode> terms = key_of(*level, "distortion_params")) {
                if (!terms->json().is_array() || terms->json().size() != kDistortionTerms.size())
                    terms->fail("must be nerfstudio's six numbers: k1, k2, k3, k4, p1 and p2");
                return terms->at(static_cast<std::size_t>(index));
            }
            if (std::optional<JobNode> term = key_of(*level, name)) return term;
        }
        return std::nullopt;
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
    double fx = frame.focal_length("x", width);
    double fy = frame.focal_length("y", height);
    if (fx == 0 && fy == 0) return nullptr;
    if (fx == 0) fx = fy;
    if (fy == 0) fy = fx;
    return {{fx * x, 0, frame.number_or("cx", width / 2) * x},
            {0, fy * y, frame.number_or("cy", height / 2) * y},
            {0, 0, 1}};
}

// An angle of view means something else to a fisheye than it does to the readers of these files.
Json nerf_fisheye(const NerfFrame& frame, const RenderSettings& render) {
    if (!frame.find("fl_x")) frame.frame.fail(R"(is a fisheye, and so needs "fl_x")");
    for (const char* name : {"p1", "p2"}) {
        if (const auto term = frame.distortion_term(name); term && number_in(*term) != 0)
            term->fail("OpenCV's fisheye has no tangential distortion; set it to 0");
    }
    Json lens = {{"model", "fisheye"}, {"K", nerf_intrinsics(frame, render)}};
    for (const char* name : {"k1", "k2", "k3", "k4"}) {
        const std::optional<JobNode> term = frame.distortion_term(name);
        lens["distortion"].push_back(term ? number_in(*term) : 0);
    }
    return lens;
}

Json nerf_lens(const NerfFrame& frame, const RenderSettings& render) {
    for (const auto& [key, cause] : kUnsupportedKeys) {
        if (const auto node = frame.find(key); node && is_in_effect(node->json()))
            node->fail(std::string(cause) + "; remove the key to render without it");
    }
    if (const auto type = frame.find("camera_type"); type && type->json() != "perspective")
        type->fail(R"(is not read; name the lens with "camera_model")");
    if (const auto panorama = frame.find("latlong"); panorama && is_in_effect(panorama->json()))
        return {{"model", "equirectangular"}};
    if (const auto model = frame.find("camera_model")) {
        check(rule::choice({"OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "SIMPLE_RADIAL", "RADIAL",
                            "EQUIRECTANGULAR", "OPENCV_FISHEYE"}),
              model->json(), model->path(), model->sources());
        if (model->text() == "EQUIRECTANGULAR") return {{"model", "equirectangular"}};
        if (model->text() == "OPENCV_FISHEYE") return nerf_fisheye(frame, render);
    }
    if (const auto fisheye = frame.find("is_fisheye"); fisheye && is_in_effect(fisheye->json()))
        return nerf_fisheye(frame, render);
    Json lens = Json::object();
    if (Json matrix = nerf_intrinsics(frame, render); !matrix.is_null())
        lens = {{"model", "pinhole"}, {"K", std::move(matrix)}};
    if (const auto k4 = frame.distortion_term("k4"); k4 && number_in(*k4) != 0)
        k4->fail("this k4 has no counterpart in OpenCV's lens model; set it to 0");
    std::vector<double> distortion;
    for (const char* name : {"k1", "k2", "p1", "p2", "k3"}) {
        const std::optional<JobNode> term = frame.distortion_term(name);
        distortion.push_back(term ? number_in(*term) : 0);
    }
    if (distortion != std::vector<double>(distortion.size())) lens["distortion"] = distortion;
    return lens;
}

Json nerf_pose(const JobNode& frame) {
    for (const char* key : {"transform_matrix_start", "transform_matrix_end"}) {
        const std::optional<JobNode> end = key_of(frame, key);
        if (end && end->json() != frame.json().value("transform_matrix", Json()))
            end->fail(R"(raymill has no moving camera; give just "transform_matrix")");
    }
    if (!frame.has("transform_matrix")) frame.fail(R"(the key "transform_matrix" is missing)");
    const JobNode node = frame["transform_matrix"];
    Json rows = node.json();
    if (rows.is_array() && rows.size() == 3) rows.push_back({0, 0, 0, 1});
    rows = check(*rule_within(still_camera_rule(), "camera_to_world_opengl"), rows, node.path(),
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
        cameras_.push_back(check(still_camera_rule(), camera, frame.path(), sources_));
    }
}

}  // namespace raymill
