// Amodal masks, against the instance pass of each object rendered alone.
#include "support/dataset.h"

namespace raymill::test {
namespace {

using nlohmann::json;

constexpr std::int64_t kMaskWidth = 48, kMaskHeight = 40;

// The objects hide each other, cross the image's edges, and reach behind the camera.
const json kCrowd = json::parse(R"({
    "scene": {"objects": {
        "floor": {"shape": "rectangle", "scale": 9, "position": [0, 0, -0.5]},
        "stool": {"file": "scenes/meshes/stool.obj", "normalize": true, "rotation": [20, 30, 0]},
        "hidden": {"shape": "sphere", "scale": 0.3, "position": [0, 1, -0.9]},
        "edge": {"file": "scenes/meshes/mug.obj", "normalize": true, "position": [1.2, 0, 0], "scale": [1, -1, 2]},
        "outside": {"shape": "cube", "scale": 0.2, "position": [-2, 0, 0.2]},
        "behind": {"shape": "cube", "scale": 0.2, "position": [0, -9, 1]},
        "veil": {"shape": "cube", "scale": 0.3, "position": [-0.4, -1, 0.3], "material_overrides": {"opacity": 0.3}}},
        "camera": {"position": [0.1, -3, 1]}},
    "render": {"width": 48, "height": 40, "spp": 1, "bounces": 0},
    "outputs": {"instance": ["exr"], "amodal": ["json"]}})");

json crowd_with(const json& lens) {
    json job = kCrowd;
    job["scene"]["camera"].update(lens);
    for (json& object : job["scene"]["objects"]) {
        if (object.contains("file"))
            object["file"] = std::filesystem::absolute(object["file"].get<std::string>()).string();
    }
    return job;
}

// Each variant has one of the objects, in the order of their ids.
json one_at_a_time(json job) {
    json& entries = job["parameters"]["objects"]["each"];
    for (const auto& object : job["scene"]["objects"].items()) {
        object.value()["enabled"] = false;
        entries.push_back({{object.key(), {{"enabled", true}}}});
    }
    job["outputs"].erase("amodal");
    return job;
}

std::vector<bool> decoded_runs(const json& counts) {
    std::vector<bool> flags;
    for (std::size_t i = 0; i < counts.size(); ++i)
        flags.insert(flags.end(), counts[i].get<std::size_t>(), i % 2 == 1);
    return flags;
}

std::vector<bool> covered_by_columns(const FloatImage& instances) {
    std::vector<bool> flags;
    for (std::size_t x = 0; x < instances.width; ++x) {
        for (std::size_t y = 0; y < instances.height; ++y) flags.push_back(*instances.at(x, y) > 0);
    }
    return flags;
}

TEST_ON_EACH_BACKEND("an amodal mask equals the object rendered alone, with every kind of camera") {
    for (const char* lens :
         {R"({"fov_x": 45})", R"({"K": [[60, 3, 17.3], [0, 70, 25.1], [0, 0, 1]], "roll": 30})",
          R"({"fov_x": 45, "distortion": [-0.2, 0.05, 0.01, -0.02]})",
          R"({"fov_x": 45, "aperture_radius": 0.2})", R"({"model": "orthographic"})",
          R"({"model": "equirectangular"})"}) {
        CAPTURE(std::string(lens));
        const json job = crowd_with(json::parse(lens));
        const Rendered together(backend, job.dump());
        const Rendered alone(backend, one_at_a_time(job).dump());
        const json masks = json::parse(together.bytes("amodal.json"));
        REQUIRE(masks.size() == 7);
        for (std::size_t i = 0; i < masks.size(); ++i) {
            CAPTURE(i);
            CHECK(masks[i]["id"] == i + 1);
            CHECK(masks[i]["size"] == json{kMaskHeight, kMaskWidth});
            CHECK(decoded_runs(masks[i]["counts"]) ==
                  covered_by_columns(alone.image("instance.exr", i)));
        }
    }
}

TEST_ON_EACH_BACKEND("amodal counts and boxes are those of the object alone in 3 x 3 images") {
    const json job = crowd_with({{"K", {{64, 0, 24}, {0, 64, 20}, {0, 0, 1}}}});
    const Rendered together(backend, job.dump());
    const Rendered wide(backend, one_at_a_time(job).dump(),
                        {"render.width=144", "render.height=120",
                         "scene.camera.K=[[64, 0, 72], [0, 64, 60], [0, 0, 1]]"});
    std::map<std::string, json> by_name;
    for (std::size_t i = 0; i < wide.records.size(); ++i) {
        const json& object = by_name[wide.records[i]["objects"][0]["name"]] =
            together.records[0]["objects"][i];
        json box = wide.records[i]["objects"][0]["bbox"];
        if (!box.is_null()) {
            box[0] = box[0].get<std::int64_t>() - kMaskWidth;
            box[1] = box[1].get<std::int64_t>() - kMaskHeight;
        }
        CHECK(object["amodal_bbox"] == box);
        CHECK(object["amodal_pixels"] == wide.records[i]["objects"][0]["pixels"]);
        CHECK(object["visible_fraction"] ==
              object["pixels"].get<double>() /
                  std::max(object["amodal_pixels"].get<double>(), 1.0));
    }
    for (const char* name : {"hidden", "outside"}) {
        CHECK(by_name[name]["pixels"] == 0);
        CHECK(by_name[name]["amodal_pixels"] > 20);
    }
    CHECK(by_name["outside"]["amodal_bbox"][0] < 0);
    CHECK(by_name["behind"]["amodal_pixels"] == 0);
    CHECK(by_name["veil"]["amodal_pixels"] == 0);
}

TEST_ON_EACH_BACKEND("frames that share a wave each get their own amodal masks") {
    const std::string job = crowd_with(json::object()).dump();
    const Words views = {
        R"(views={"sampler": "orbit", "count": 20, "distance": 3})",
        R"(scene.objects={"ball": {"shape": "sphere", "scale": 0.4, "position": [0.5, 0, 0]}})"};
    const Rendered dataset(backend, job, views);
    for (std::size_t frame = 0; frame < 20; ++frame)
        CHECK(decoded_runs(json::parse(dataset.bytes("amodal.json", frame))[0]["counts"]) ==
              covered_by_columns(dataset.image("instance.exr", frame)));
}

}  // namespace
}  // namespace raymill::test
