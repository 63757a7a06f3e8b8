#include <set>

#include "support/files.h"
#include "support/plan.h"

namespace raymill::test {
namespace {

Job job_with(const std::vector<std::string>& overrides) {
    return job_from(R"({"scene": {}, "render": {"width": 200, "height": 100}})", overrides);
}

CameraDescription camera(const std::string& text) {
    return describe_frame(job_with({"scene.camera=" + text}), 0).camera.value();
}

void check_pose(const Affine& pose, Double3 position, Double3 right, Double3 down) {
    CHECK(pose.position == near(position));
    CHECK(pose.x == near(right));
    CHECK(pose.y == near(down));
    CHECK(pose.z == near(cross(right, down)));
}

TEST_CASE("every form of pose gives the same camera") {
    for (
        const char* text :
        {R"({"position": [1, -2, 0], "look_at": [1, 0, 0]})",
         R"({"distance": 2, "azimuth": -90, "look_at": [1, 0, 0]})",
         R"({"world_to_camera": [[1, 0, 0, -1], [0, 0, -1, 0], [0, 1, 0, 2], [0, 0, 0, 1]]})",
         R"({"camera_to_world_opengl": [[1, 0, 0, 1], [0, 0, -1, -2], [0, 1, 0, 0], [0, 0, 0, 1]]})"}) {
        check_pose(camera(text).camera_to_world, {1, -2, 0}, {1, 0, 0}, {0, 0, -1});
    }
}

TEST_CASE("a camera can look straight down, roll, or have another up") {
    check_pose(camera(R"({"position": [0, 0, 2]})").camera_to_world, {0, 0, 2}, {1, 0, 0},
               {0, -1, 0});
    check_pose(camera(R"({"distance": 2, "elevation": 90})").camera_to_world, {0, 0, 2}, {0, 1, 0},
               {1, 0, 0});
    check_pose(camera(R"({"position": [0, -2, 0], "roll": 90})").camera_to_world, {0, -2, 0},
               {0, 0, 1}, {1, 0, 0});
    check_pose(camera(R"({"position": [0, -2, 0], "up": [-5, 0, 0]})").camera_to_world, {0, -2, 0},
               {0, 0, 1}, {1, 0, 0});
}

TEST_CASE("fov_x gives a centred lens with square pixels") {
    const Lens lens = camera(R"({"distance": 1, "fov_x": 90})").lens;
    CHECK(Double3{lens.fx, lens.fy, lens.skew} == near({100, 100, 0}));
    CHECK(lens.cx == 100);
    CHECK(lens.cy == 50);
}

TEST_CASE(
    "a lens is inherited key by key, starts afresh with another model, and focuses on its target") {
    const Job job = job_with(
        {R"(scene.camera={"K": [[7, 0, 1], [0, 7, 1], [0, 0, 1]], "aperture_radius": 0.1})",
         R"(views={"sampler": "list", "fov_x": 90, "cameras": [{"distance": 3}, {"distance": 3, "model": "orthographic"}]})"});
    const Lens inherited = describe_frame(job, 0).camera->lens;
    CHECK(Double3{inherited.fx, inherited.aperture_radius, inherited.focus_distance} ==
          near({100, 0.1, 3}));
    CHECK(describe_frame(job, 1).camera->lens.aperture_radius == 0);
}

TEST_CASE("a camera that makes no sense is refused") {
    const auto fault = [](const char* text) { return refusal([&] { camera(text); }); };
    CHECK(fault("{}") == has("has no pose"));
    CHECK(fault(R"({"position": [0, 0, 0]})") == has("position: is the point that it looks at"));
    CHECK(fault(R"({"position": [1, 0, 0], "azimuth": 5})") ==
          has(R"("position" and "azimuth" cannot be given together)"));
    CHECK(fault(R"({"position": [1, 0, 0], "up": [0, 0, 0]})") == has("up: must not be zero"));
    CHECK(fault(R"({"distance": 1, "model": "orthographic", "fov_x": 30})") ==
          has("fov_x: does not go with"));
    CHECK(fault(R"({"distance": 1, "distortion": [0, 0, 0, 0, 0, 0]})") == has("4, 5 or 8"));
    CHECK(fault(R"({"distance": 1, "fov_x": 180})") == has("fov_x: must be a number from"));
    CHECK(fault(R"({"distance": 1, "K": [[9, 0, 0], [0, 9, 0], [5, 5, 1]]})") ==
          has("K: must be [[fx"));
    CHECK(
        fault(R"({"world_to_camera": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [1, 2, 3, 1]]})") ==
        has("transposed"));
    CHECK(
        fault(
            R"({"world_to_camera": [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]]})") ==
        has("mirroring"));
}

const std::string kViews = R"(views=[
    {"sampler": "orbit", "count": 4, "distance": 2, "elevation": 30, "look_at": [0, 0, 1]},
    {"sampler": "list", "split": "test", "fov_x": 90, "cameras": [{"position": [5, 0, 0]}, {"distance": 3, "fov_x": 10}]}])";

TEST_CASE("frames count through the views of all sets, and then the draws") {
    const Job job = job_with({kViews, "draws=3", "scene.camera.fov_x=60"});
    CHECK(job.frame_count() == 18);
    const FrameDescription second = describe_frame(job, 1);
    CHECK(second.camera->camera_to_world.position == near({0, std::sqrt(3.0), 2}));
    CHECK(second.camera->lens.fx == near(100 * std::sqrt(3.0), 1e-9));
    CHECK(second.split == "train");

    const FrameDescription listed = describe_frame(job, 16);
    CHECK(listed.variant == 2);
    CHECK(listed.view == 4);
    CHECK(listed.split == "test");
    CHECK(listed.camera->camera_to_world.position == Double3{5, 0, 0});
    CHECK(listed.camera->lens.fx == near(100, 1e-9));
    CHECK(describe_frame(job, 17).camera->lens.fx > 1000);
    CHECK(refusal([] {
              job_with({kViews, "views.1.split=train"});
          }) == has(R"(another view set is named "train")"));
}

TEST_CASE("a NeRF transforms file gives poses as they are, and lenses scaled to the image") {
    const Scratch scratch;
    const auto job_of = [&](const std::string& keys) {
        return job_with(
            {"views.sampler=list",
             "views.file=" + scratch.write("transforms.json", "{" + keys + "}").string()});
    };
    const std::string pose =
        R"("transform_matrix": [[1, 0, 0, 1], [0, 0, -1, -2], [0, 1, 0, 0], [0, 0, 0, 1]])";
    const Job job = job_of(
        R"("camera_angle_x": 1.5707963267948966, "frames": [{"file_path": "./r_0", )" + pose +
        R"(}, {"w": 400, "h": 200, "fl_x": 300, "fl_y": 320, "cx": 190, "cy": 104, "k1": 0.1, )" +
        pose + "}]");
    CHECK(job.frame_count() == 2);
    const CameraDescription first = *describe_frame(job, 0).camera;
    check_pose(first.camera_to_world, {1, -2, 0}, {1, 0, 0}, {0, 0, -1});
    CHECK(Double3{first.lens.fx, first.lens.fy, first.lens.cy} == near({100, 100, 50}));
    const Lens second = describe_frame(job, 1).camera->lens;
    CHECK(std::array{second.fx, second.fy, second.cx, second.cy, second.distortion.at(0)} ==
          std::array{150.0, 160.0, 95.0, 52.0, 0.1});

    CHECK(refusal([&] { job_of(R"("w": 90, "h": 90, "fl_x": 9, "frames": [{)" + pose + "}]"); }) ==
          has("has another shape"));
    CHECK(refusal([&] { job_of(R"("frames": [{)" + pose + "}, {}]"); }) ==
          has(R"(transforms.json: frames[1]: the key "transform_matrix" is missing)"));
    const Job mixed =
        job_of(R"("fl_x": 7, "frames": [{"camera_angle_x": 1.5707963267948966, )" + pose + "}]");
    CHECK(describe_frame(mixed, 0).camera->lens.fx == near(100, 1e-9));
    CHECK(refusal([&] { job_of(R"("fl_x": 1000, "cx": 400, "frames": [{)" + pose + "}]"); }) ==
          has(R"(add "w" and "h")"));
    CHECK(refusal([&] { job_of(""); }) == has("is not a NeRF transforms file"));
}

TEST_CASE("no two frames or seeds share noise, and a frame keeps its own as the job grows") {
    std::set<std::uint64_t> keys;
    for (const char* seed : {"seed=0", "seed=1"}) {
        const Job job = job_with({kViews, "draws=50", seed});
        for (std::uint64_t id = 0; id < 300; ++id) keys.insert(describe_frame(job, id).noise_key);
    }
    CHECK(keys.size() == 600);
    // Draw 1's second test view, before and after the set ahead of it gains six views.
    CHECK(describe_frame(job_with({kViews, "draws=2"}), 11).noise_key ==
          describe_frame(job_with({kViews, "draws=7", "views.0.count=10"}), 23).noise_key);
}

}  // namespace
}  // namespace raymill::test
