// What a frame's values and pictures depend on, and what they must not.
#include <numeric>

#include "support/dataset.h"

namespace raymill::test {
namespace {

using nlohmann::json;

const std::string kRandomJob = R"({
    "scene": {"materials": {"m": {}}, "objects": {"a": {"shape": "cube", "material": "m", "scale": 0.5}},
              "lights": {"key": {"type": "sun", "angle": 30}}, "environment": {"color": 0.3}},
    "draws": 2,
    "parameters": {
        "objects.a.shape": {"each": ["cube", "sphere"]},
        "materials.m.metallic": {"each": [0, 0.5, 1]},
        "materials.m.base_color": {"uniform": [[0, 0, 0], [1, 1, 1]]},
        "materials.m.roughness": {"choice": [0.2, 0.5, 0.8]},
        "lights.key.irradiance": {"log_uniform": [1, 4]},
        "objects.a.rotation": {"random_rotation": true}},
    "views": [{"sampler": "random", "count": 2, "distance": {"normal": [3, 0.2]}},
              {"split": "test", "sampler": "hammersley", "count": 2, "distance": 3}],
    "render": {"width": 8, "height": 8, "spp": 2}, "outputs": {"color": ["exr"], "depth": ["exr"]}})";

// By all that tells a frame from the others, but for its id.
std::map<json, std::string> pictures_of(const std::string& job, const Words& changes = {}) {
    const Rendered dataset(Backend::cpu, job, changes);
    std::map<json, std::string> pictures;
    for (const json& record : dataset.records) {
        pictures[{record["draw"], record["parameters"], record["camera"]}] =
            dataset.bytes("color.exr", record["id"]) + dataset.bytes("depth.exr", record["id"]);
    }
    return pictures;
}

// Frames are in one group if they have the same value.
template <class Value>
std::vector<std::size_t> groups_of(const std::vector<Value>& values) {
    std::vector<std::size_t> groups;
    groups.reserve(values.size());
    for (const Value& value : values)
        groups.push_back(static_cast<std::size_t>(std::find(values.begin(), values.end(), value) -
                                                  values.begin()));
    return groups;
}

// The groups that follow from some of a frame's draw, metallic, shape and view.
std::vector<std::size_t> groups_by(const std::string& indices) {
    std::vector<std::array<int, 4>> keys(48);
    for (int id = 0; id < 48; ++id) {
        const std::array all = {id / 24, id / 8 % 3, id / 4 % 2, id % 4};
        for (std::size_t i = 0; i < 4; ++i)
            keys[static_cast<std::size_t>(id)][i] =
                indices.find("dmsv"[i]) != std::string::npos ? all[i] : 0;
    }
    return groups_of(keys);
}

TEST_CASE("the draw is the slowest index, then come the axes by name, and then the view") {
    const Job job = job_from(kRandomJob);
    CHECK(job.frame_count() == 48);
    CHECK(groups_of(values_of(job, "materials.m.metallic")) == groups_by("m"));
    CHECK(groups_of(values_of(job, "objects.a.shape")) == groups_by("s"));
    const FrameDescription frame = describe_frame(job, 39);
    CHECK(std::array{frame.draw, frame.variant, frame.view} ==
          std::array<std::uint64_t, 3>{1, 9, 3});
    CHECK(values_of(job, "materials.m.metallic")[39] == 0.5);
    CHECK(values_of(job, "objects.a.shape")[39] == "sphere");
}

TEST_CASE("a new random parameter changes no other draw, camera or noise") {
    const Job before = job_from(kRandomJob);
    const Job after = job_from(
        kRandomJob, {R"(parameters."environment.strength"={"uniform": [0, 1]})",
                     R"(parameters."materials.m.ior"={"normal": [1.5, 0.1], "per": ["view"]})",
                     R"(views.0.fov_x={"uniform": [30, 60]})"});
    for (std::uint64_t id = 0; id < before.frame_count(); ++id) {
        const FrameDescription old = describe_frame(before, id);
        const FrameDescription now = describe_frame(after, id);
        json values = json::parse(now.parameters);
        CHECK(values.erase("environment.strength") + values.erase("materials.m.ior") == 2);
        CHECK(values == json::parse(old.parameters));
        CHECK(now.camera->camera_to_world.rows() == old.camera->camera_to_world.rows());
        CHECK(now.noise_key == old.noise_key);
    }
}

TEST_CASE("reordered keys, more draws, another entry and another view set change no picture") {
    const std::map<json, std::string> before = pictures_of(kRandomJob);
    CHECK(before.size() == 48);
    const std::string sorted = json::parse(kRandomJob).dump();
    CHECK(sorted.find("lights.key") < sorted.find("objects.a.shape"));
    CHECK(pictures_of(sorted) == before);

    json more_views = json::parse(kRandomJob);
    more_views["views"].insert(
        more_views["views"].begin(),
        json{{"split", "val"}, {"sampler", "random"}, {"count", 3}, {"distance", 3}});
    for (const auto& after :
         {pictures_of(kRandomJob, {"draws=3"}), pictures_of(more_views.dump()),
          pictures_of(kRandomJob, {"views.0.count=5"}),
          pictures_of(kRandomJob,
                      {R"(parameters."objects.a.shape".each=["rectangle", "sphere", "cube"])"})}) {
        CHECK(after.size() > before.size());
        CHECK(std::includes(after.begin(), after.end(), before.begin(), before.end()));
    }
}

TEST_CASE("an asset has the same pictures in a longer list, in a glob, and under another root") {
    const Scratch scratch;
    for (const char* name : {"here/a.obj", "here/sub/b.obj", "there/sub/b.obj"})
        scratch.write(name,
                      "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n");
    const auto with = [&](const json& each) {
        return pictures_of(replaced(kRandomJob,
                                    R"("objects.a.shape": {"each": ["cube", "sphere"]})",
                                    R"("objects.a.file": {"each": )" + each.dump() + "}"));
    };
    const auto alone =
        with({{"list", scratch.write("one.txt", "sub/b.obj\n")}, {"root", scratch / "there"}});
    const auto both = with({{"files", scratch / "here/**/*.obj"}});
    CHECK(both.size() == 2 * alone.size());
    CHECK(std::includes(both.begin(), both.end(), alone.begin(), alone.end()));
    CHECK(with({{"list", scratch.write("here/two.txt", "./sub/b.obj\r\n\r\na.obj")}}) == both);
}

TEST_CASE("a value depends on just what its `per` lists") {
    const std::string name = "materials.m.base_color";
    const auto groups_with = [&](const std::string& per) {
        return groups_of(
            values_of(job_from(kRandomJob, {"parameters.\"" + name + "\".per=" + per}), name));
    };
    CHECK(groups_with("null") == groups_by("dms"));
    CHECK(groups_with("[]") == groups_by(""));
    CHECK(groups_with(R"(["draw"])") == groups_by("d"));
    CHECK(groups_with(R"(["view"])") == groups_by("v"));
    CHECK(groups_with(R"(["objects.a.shape"])") == groups_by("s"));
    CHECK(groups_with(R"(["view", "materials.m.metallic", "draw"])") == groups_by("dmv"));
    CHECK(refusal([&] { groups_with(R"(["objects.a.shap"])"); }) ==
          has(R"(did you mean "objects.a.shape"?)"));
}

TEST_CASE("a view set's `per` implies the view, and that of a distribution within it does not") {
    const auto groups_with = [&](const std::string& keys) {
        const Job job =
            job_from(kRandomJob,
                     {R"(views={"sampler": "random", "count": 4, "distance": 3, )" + keys + "}"});
        std::vector<double> places, lenses;
        for (std::uint64_t id = 0; id < 48; ++id) {
            const CameraDescription camera = *describe_frame(job, id).camera;
            places.push_back(camera.camera_to_world.position.x);
            lenses.push_back(camera.lens.fx);
        }
        return std::pair(groups_of(places), groups_of(lenses));
    };
    const std::string fov = R"("fov_x": {"uniform": [20, 60])";
    CHECK(groups_with(fov + "}") == std::pair(groups_by("dmsv"), groups_by("dmsv")));
    CHECK(groups_with(fov + R"(}, "per": [])") == std::pair(groups_by("v"), groups_by("v")));
    CHECK(groups_with(fov + R"(}, "per": ["objects.a.shape"])") ==
          std::pair(groups_by("sv"), groups_by("sv")));
    CHECK(groups_with(fov + R"(, "per": ["objects.a.shape"]})") ==
          std::pair(groups_by("dmsv"), groups_by("s")));
}

TEST_CASE("a choice among more entries changes only the frames that get the new one") {
    const std::string name = "materials.m.roughness";
    const std::vector<json> before = values_of(job_from(kRandomJob, {"draws=20"}), name);
    const std::vector<json> after =
        values_of(job_from(kRandomJob,
                           {"draws=20", "parameters.\"" + name + "\".choice=[0.8, 0.1, 0.5, 0.2]"}),
                  name);
    CHECK(before != after);
    CHECK(std::equal(before.begin(), before.end(), after.begin(),
                     [](const json& old, const json& now) { return now == old || now == 0.1; }));
}

// Every frame here shows the same: a wall whose pixels differ only by their noise.
TEST_ON_EACH_BACKEND("the noise of no two frames, seeds or sample counts is correlated") {
    const std::string job = R"({
        "scene": {"objects": {"wall": {"shape": "rectangle"}, "roof": {"shape": "rectangle", "position": [0, 0, 2], "scale": 2}},
                  "environment": {"color": 1}, "camera": {"model": "orthographic", "ortho_width": 0.001}},
        "draws": 2, "parameters": {"objects.wall.category": {"each": ["a", "b"]}},
        "views": [{"sampler": "list", "cameras": [{"position": [0, 0, 1]}, {"position": [0, 0, 1]}]},
                  {"sampler": "list", "split": "test", "cameras": [{"position": [0, 0, 1]}]}],
        "render": {"width": 64, "height": 64, "spp": 2, "bounces": 1, "noisy_spp": [1, 2, 4]}})";
    std::vector<std::vector<double>> noises;
    for (const char* seed : {"seed=0", "seed=1"}) {
        const Rendered dataset(backend, job, {seed});
        for (const json& record : dataset.records) {
            for (const auto& file : record["files"].items()) {
                const FloatImage image = dataset.image(file.key(), record["id"]);
                const double mean = mean_color(image).x;
                std::vector<double>& noise = noises.emplace_back();
                for (std::size_t i = 0; i < image.pixel_count(); ++i)
                    noise.push_back(image.at(i, 0)[0] - mean);
            }
        }
    }
    REQUIRE(noises.size() == 96);
    const auto product = [&](std::size_t a, std::size_t b) {
        return std::inner_product(noises[a].begin(), noises[a].end(), noises[b].begin(), 0.0);
    };
    int correlated = 0;
    for (std::size_t a = 0; a < noises.size(); ++a) {
        const double power = product(a, a);
        // Between independent images, a correlation has a deviation of 1 / 64.
        for (std::size_t b = 0; b < a; ++b)
            correlated +=
                std::abs(product(a, b)) < 5.5 / 64 * std::sqrt(power * product(b, b)) ? 0 : 1;
    }
    CHECK(correlated == 0);
}

}  // namespace
}  // namespace raymill::test
