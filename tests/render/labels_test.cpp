// Cameras, labels and alpha, checked from a dataset's files and manifest alone.
#include <set>

#include "support/dataset.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

using nlohmann::json;

Affine pose_in(const json& rows) { return Affine::from_rows(rows.get<Matrix4>()); }

Double3 projected(const json& camera, Double3 world) {
    const Double3 p = pose_in(camera["world_to_camera"]).point(world);
    const auto k = camera["K"].get<std::array<std::array<double, 3>, 3>>();
    return {(k[0][0] * p.x + k[0][1] * p.y) / p.z + k[0][2], k[1][1] * p.y / p.z + k[1][2], 0};
}

Double3 back_projected(const json& camera, uint32_t x, uint32_t y, double depth) {
    const auto k = camera["K"].get<std::array<std::array<double, 3>, 3>>();
    const Double3 opengl{(x + 0.5 - k[0][2]) / k[0][0], -(y + 0.5 - k[1][2]) / k[1][1], -1};
    return pose_in(camera["camera_to_world_opengl"]).point(opengl * depth);
}

std::set<float> values_in(const FloatImage& image) {
    std::set<float> values;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) values.insert(image.values[4 * i]);
    return values;
}

TEST_ON_EACH_BACKEND("markers land within 0.1 pixels of where the manifest projects them") {
    const std::string job = R"({
        "scene": {"materials": {"r": {"emission": [1, 0, 0]}, "g": {"emission": [0, 1, 0]}, "b": {"emission": [0, 0, 1]}},
                  "objects": {"r": {"shape": "sphere", "material": "r", "scale": 0.04, "position": [0.3, -0.2, 0.4]},
                              "g": {"shape": "sphere", "material": "g", "scale": 0.04, "position": [-0.4, 0.1, 0]},
                              "b": {"shape": "sphere", "material": "b", "scale": 0.04, "position": [0.1, 0.3, -0.4]}}},
        "views": {"sampler": "random", "count": 3, "distance": {"uniform": [3, 4]}, "roll": {"uniform": [-40, 40]}},
        "render": {"width": 96, "height": 64, "bounces": 0, "spp": 256}})";
    for (const Words& lens :
         {Words{}, Words{"render.width=48", "render.height=80", "views.fov_x=25"},
          Words{"views.K=[[150, 0, 39.25], [0, 110, 37], [0, 0, 1]]"}}) {
        const Rendered dataset(backend, job, lens);
        for (const json& record : dataset.records) {
            const FloatImage image = dataset.image("color.exr", record["id"]);
            for (std::size_t marker = 0; marker < 3; ++marker) {  // blue, green, red
                Double3 moments;
                for (uint32_t y = 0; y < image.height; ++y) {
                    for (uint32_t x = 0; x < image.width; ++x)
                        moments =
                            moments + Double3{x + 0.5, y + 0.5, 1} * image.at(x, y)[2 - marker];
                }
                const Double3 center =
                    pose_in(record["objects"][marker]["object_to_world"]).position;
                CHECK(Double3{moments.x / moments.z, moments.y / moments.z, 0} ==
                      near(projected(record["camera"], center), 0.1));
            }
        }
    }
}

TEST_ON_EACH_BACKEND("nocs and normal_camera follow from position and normal by the manifest") {
    constexpr double kRounding = 0.87;  // This is half a code in each of three channels.
    const Scratch scratch;
    const auto file = scratch.write(
        "wedge.obj", "v 1 2 3\nv 5 2 3\nv 1 4 3\nv 1 2 7\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n");
    const Rendered dataset(backend, R"({
        "scene": {"objects": {"wedge": {"normalize": true, "rotation": [20, 30, 40], "scale": [1, -1.5, 2]}}},
        "views": {"sampler": "random", "count": 3, "distance": 3, "roll": 25},
        "render": {"width": 32, "height": 32, "spp": 1},
        "outputs": {"nocs": ["exr", "png"], "normal_camera": ["exr", "png"], "position": ["exr"], "normal": ["exr"]}})",
                           {"scene.objects.wedge.file=" + file.string()});
    for (const json& record : dataset.records) {
        const auto image = [&](const char* name) { return dataset.image(name, record["id"]); };
        const FloatImage positions = image("position.exr"), normals = image("normal.exr"),
                         nocs = image("nocs.exr"), nocs_png = image("nocs.png"),
                         turned = image("normal_camera.exr"),
                         turned_png = image("normal_camera.png");
        const Affine to_file = pose_in(record["objects"][0]["object_to_world"]).inverse();
        const Affine to_camera = pose_in(record["camera"]["camera_to_world_opengl"]).inverse();
        REQUIRE(record["objects"][0]["pixels"] > 20);
        for (std::size_t i = 0; i < nocs.pixel_count(); ++i) {
            const Double3 normal = to_camera.vector(color_at(normals, i, 0));
            const Double3 in_box = to_file.point(color_at(positions, i, 0)) - Double3{3, 3, 5};
            const Double3 expected = normal == Double3{} ? normal : in_box * (1.0 / 6) + grey(0.5);
            CHECK(color_at(nocs, i, 0) == near(expected, 1e-5));
            CHECK(color_at(nocs_png, i, 0) == near(expected * 255, kRounding));
            CHECK(color_at(turned, i, 0) == near(normal, 1e-5));
            CHECK(color_at(turned_png, i, 0) == near((normal + grey(1)) * 127.5, kRounding));
        }
    }
}

TEST_ON_EACH_BACKEND("label_opacity lets a clear jar into the labels, and leaves its colour") {
    const auto jar = std::filesystem::absolute("tests/cases/glass_missing_from_labels/jar.obj");
    const auto with = [&](const Words& options) {
        const Scratch scratch;
        const Words settings = {"views.count=1", "render.width=64", "render.height=64",
                                "render.spp=16", R"(outputs={"color": ["exr"]})"};
        REQUIRE(run(Words{program(), "render", jar, "-o", scratch / "out", "--device",
                          backend == Backend::gpu ? "cuda" : "cpu"} +
                    with_set(settings + options))
                    .code == 0);
        return read_manifest(scratch / "out")[0];
    };
    const json plain = with({}), labelled = with({"render.label_opacity=0.05"});
    CHECK(plain["objects"][0]["pixels"] == 0);
    CHECK(std::abs(labelled["objects"][0]["pixels"].get<int>() - 1632) <= 20);
    CHECK(labelled["files"] == plain["files"]);
}

// The codes are those of Blender 5.3's view transform. The fit is exact only for greys.
TEST_ON_EACH_BACKEND("the agx tone curve gives Blender's colours, in PNG and in JPEG") {
    const Rendered dataset(backend, R"({
        "scene": {"camera": {"distance": 1}},
        "parameters": {"environment.color": {"each": [0.01, 0.18, 1, 4, [0.4, 0.2, 0.1], [0.1, 0.3, 0.6], [3, 1, 0.5]]}},
        "render": {"width": 8, "height": 8, "spp": 1, "tone_curve": "agx"},
        "outputs": {"color": ["png", "jpg"]}})");
    const std::array<Double3, 7> codes = {
        grey(18.5),           grey(117.6),           grey(196.6),          grey(233.0),
        {162.2, 121.4, 89.9}, {103.8, 147.4, 180.8}, {233.6, 195.9, 181.0}};
    for (std::size_t i = 0; i < codes.size(); ++i) {
        const Double3 png = mean_color(dataset.image("color.png", i));
        CHECK(png == near(codes[i], i < 4 ? 1.2 : 4));
        CHECK(mean_color(dataset.image("color.jpg", i)) == near(png, 1.5));
    }
}

TEST_ON_EACH_BACKEND(
    "a JPEG is blended over the background or black, and shrinks with its quality") {
    const std::string job = R"({
        "scene": {"objects": {"ball": {"shape": "sphere", "scale": 0.3}},
                  "environment": {"color": 1, "visible": false}, "camera": {"distance": 3}},
        "render": {"width": 64, "height": 64, "spp": 4}, "outputs": {"color": ["jpg"]}})";
    const Rendered plain(backend, job);
    CHECK(color_at(plain.image("color.jpg"), 0, 0) == near(grey(0), 1));
    CHECK(color_at(plain.image("color.jpg"), 32, 32).x > 150);
    const Rendered red(backend, job, {"render.background=[1, 0, 0]"});
    CHECK(color_at(red.image("color.jpg"), 0, 0) == near(Double3{255, 0, 0}, 1.5));
    CHECK(Rendered(backend, job, {"render.jpeg_quality=30"}).bytes("color.jpg").size() <
          plain.bytes("color.jpg").size());
}

const std::string kFacingPlane = R"({
    "scene": {"materials": {"m": {"base_color": [0.2, 0.4, 0.6], "roughness": 0.25, "metallic": 0.75}},
              "objects": {"wall": {"shape": "rectangle", "scale": 4, "material": "m", "category": "wall"}},
              "environment": {"color": 1}, "camera": {"position": [0, 0, 2], "fov_x": 90}},
    "render": {"width": 16, "height": 16, "spp": 16},
    "outputs": {"color": ["exr", "png"], "albedo": ["exr", "png"], "roughness": ["exr", "png"], "metallic": ["exr", "png"],
                "normal_filtered": ["exr", "png"], "depth": ["exr", "png"], "distance": ["exr", "png"], "position": ["exr"],
                "normal": ["exr", "png"], "uv": ["exr"], "instance": ["exr", "png"], "category": ["exr", "png"]}})";

TEST_ON_EACH_BACKEND(
    "a plane that faces the camera has one depth, and distance is the ray's length") {
    const Rendered dataset(backend, kFacingPlane);
    const Box depth = color_range(dataset.image("depth.exr"));
    CHECK(depth.low == near(grey(2), 2e-6));
    CHECK(depth.high == near(grey(2), 2e-6));
    const Double3 corner{-1.875, 1.875, 0};
    CHECK(dataset.image("distance.exr").at(0, 0)[0] ==
          near(length(corner - Double3{0, 0, 2}), 2e-6));
    CHECK(color_at(dataset.image("position.exr"), 0, 0) == near(corner, 2e-6));
    CHECK(color_at(dataset.image("uv.exr"), 0, 0) ==
          near({0.5 - 1.875 / 8, 0.5 + 1.875 / 8, 0}, 1e-6));
    CHECK(mean_color(dataset.image("normal.exr")) == near({0, 0, 1}, 1e-6));

    const Rendered behind(backend, kFacingPlane, {"scene.camera.position=[0, 0, -2]"});
    CHECK(mean_color(behind.image("normal.exr")) == near({0, 0, -1}, 1e-6));
}

TEST_ON_EACH_BACKEND("tone settings and the background change PNG colour, and no other file") {
    const Rendered plain(backend, kFacingPlane);
    const Rendered toned(backend, kFacingPlane,
                         {"render.exposure=2", "render.tone_curve=aces", "render.background=0.5"});
    CHECK(plain.records[0]["files"].size() == 22);
    for (const auto& file : plain.records[0]["files"].items())
        CHECK_MESSAGE(
            (plain.bytes(file.key()) == toned.bytes(file.key())) == (file.key() != "color.png"),
            file.key());
}

TEST_ON_EACH_BACKEND("a pass is the same whatever other passes are asked for") {
    const Rendered all(
        backend, kFacingPlane,
        {"scene.objects.wall.shape=sphere", "scene.objects.wall.scale=1", "render.noisy_spp=[2]"});
    for (const std::string pass : {"color", "albedo", "depth"}) {
        const Rendered one(backend, kFacingPlane,
                           {"scene.objects.wall.shape=sphere", "scene.objects.wall.scale=1",
                            "outputs={\"" + pass + R"(": ["exr"]})"});
        CHECK(one.records[0]["files"].size() == 1);
        CHECK(one.bytes(pass + ".exr") == all.bytes(pass + ".exr"));
    }
}

TEST_ON_EACH_BACKEND("at a slanted edge, no depth or id lies between those of two planes") {
    const Rendered dataset(backend, R"({
        "scene": {"objects": {"a": {"shape": "rectangle", "position": [0, 0, 2], "rotation": [0, 0, 27], "scale": 0.5, "category": "z"},
                              "b": {"shape": "sphere", "position": [0, 0, -5]},
                              "c": {"shape": "rectangle", "scale": 9, "category": "x"}},
                  "camera": {"position": [0, 0, 5], "aperture_radius": 0.3}},
        "categories": ["x", "y", "z"],
        "render": {"width": 48, "height": 48, "spp": 16, "filter": "blackman_harris"},
        "outputs": {"depth": ["exr"], "instance": ["exr"], "category": ["exr"]}})");
    const FloatImage depth = dataset.image("depth.exr");
    const FloatImage ids = dataset.image("instance.exr");
    const FloatImage classes = dataset.image("category.exr");
    CHECK(values_in(ids) == std::set<float>{1, 3});
    int wrong = 0;
    for (std::size_t i = 0; i < ids.values.size(); i += 4) {
        const bool is_near = ids.values[i] == 1;
        wrong += depth.values[i] == near(is_near ? 3 : 5, 1e-5) &&
                         classes.values[i] == (is_near ? 3.0f : 1.0f)
                     ? 0
                     : 1;
    }
    CHECK(wrong == 0);
}

TEST_ON_EACH_BACKEND("a cut-out's hole shows in colour, shadow, depth and id") {
    const Scratch scratch;
    Model leaf;  // whose left half is cut away
    leaf.make_matt();
    leaf.base()["baseColorTexture"]["index"] =
        leaf.add_texture(make_png(2, {{0, 255, 0, 200}, {0, 255, 0, 240}}));
    leaf.material().update(R"({"alphaMode": "MASK", "alphaCutoff": 0.85})"_j);
    // It covers x from -1 to 1, and its shadow would fall from 2 to 4. A pixel is a unit wide.
    const Rendered dataset(
        backend, R"({
        "scene": {"materials": {"matt": {"base_color": [1, 0, 0], "specular": 0}},
                  "objects": {"floor": {"shape": "rectangle", "scale": 9, "material": "matt"}, "leaf": {"up": "z", "position": [0, 0, 3]}},
                  "lights": {"sun": {"type": "sun", "direction": [1, 0, -1], "angle": 0, "irradiance": 4.442883}},
                  "camera": {"model": "orthographic", "ortho_width": 8, "position": [0, 0, 5]}},
        "render": {"width": 8, "height": 2, "spp": 16, "bounces": 1},
        "outputs": {"color": ["exr"], "albedo": ["exr"], "depth": ["exr"], "instance": ["exr"]}})",
        {"scene.objects.leaf.file=" + scratch.write("leaf.glb", leaf.glb()).string()});
    for (const char* file : {"color.exr", "albedo.exr"}) {
        CHECK(color_at(dataset.image(file), 3, 0) == near({1, 0, 0}, 0.002));
        CHECK(color_at(dataset.image(file), 4, 0) == near({0, 1, 0}, 0.002));
    }
    CHECK(color_at(dataset.image("color.exr"), 6, 0) == near({1, 0, 0}, 0.002));
    CHECK(color_at(dataset.image("color.exr"), 7, 0) == near({0, 0, 0}));
    CHECK(dataset.image("depth.exr").at(3, 0)[0] == near(5, 1e-5));
    CHECK(dataset.image("depth.exr").at(4, 0)[0] == near(2, 1e-5));
    CHECK(dataset.image("instance.exr").at(3, 0)[0] == 1);
    CHECK(dataset.image("instance.exr").at(4, 0)[0] == 2);
    CHECK(dataset.records[0]["objects"][1]["bbox"] == json{4, 0, 1, 2});
}

TEST_ON_EACH_BACKEND(
    "a surface is in the labels from an opacity of 0.5, glass is, and a shadow catcher is not") {
    const auto id_with = [&](const char* change) {
        return values_in(
            Rendered(backend, kFacingPlane, {change, R"(outputs={"instance": ["exr"]})"})
                .image("instance.exr"));
    };
    CHECK(id_with("scene.materials.m.opacity=0.5") == std::set<float>{1});
    CHECK(id_with("scene.materials.m.opacity=0.49") == std::set<float>{0});
    CHECK(id_with(R"(scene.materials.m={"transmission": 1, "roughness": 0})") ==
          std::set<float>{1});
    CHECK(id_with("scene.objects.wall.shadow_catcher=true") == std::set<float>{0});
}

TEST_ON_EACH_BACKEND("a white emitter before a hidden red sky has white edges in a PNG") {
    const std::string job = R"({
        "scene": {"materials": {"m": {"emission": 1, "base_color": 0, "specular": 0}},
                  "objects": {"ball": {"shape": "sphere", "material": "m"}},
                  "environment": {"color": [1, 0, 0], "visible": false}, "camera": {"distance": 4}},
        "render": {"width": 32, "height": 32, "spp": 64, "filter": "gaussian"}, "outputs": {"color": ["png"]}})";
    const FloatImage image = Rendered(backend, job).image("color.png");
    const FloatImage blended =
        Rendered(backend, job, {"render.background=[0, 0, 1]"}).image("color.png");
    int edges = 0;
    int wrong = 0;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) {
        const double alpha = image.at(i, 0)[3];
        edges += alpha > 0 && alpha < 255 ? 1 : 0;
        wrong += color_at(image, i, 0) == grey(alpha > 0 ? 255 : 0) ? 0 : 1;
        wrong +=
            color_at(blended, i, 0) == near({alpha, alpha, 255}, 1.5) && blended.at(i, 0)[3] == 255
                ? 0
                : 1;
    }
    CHECK(edges > 100);
    CHECK(wrong == 0);
}

TEST_ON_EACH_BACKEND("filtered passes are weighted by the coverage that alpha gives") {
    const Rendered dataset(backend, kFacingPlane,
                           {"scene.objects.wall.scale=1", "scene.objects.wall.rotation.2=20",
                            "scene.environment.visible=false", "render.filter=gaussian"});
    const FloatImage color = dataset.image("color.exr");
    CHECK(values_in(dataset.image("metallic.exr")).size() > 8);
    for (const auto& [file, whole] :
         std::map<std::string, Double3>{{"albedo.exr", {0.2, 0.4, 0.6}},
                                        {"roughness.exr", grey(0.25)},
                                        {"metallic.exr", grey(0.75)},
                                        {"normal_filtered.exr", {0, 0, 1}}}) {
        const FloatImage image = dataset.image(file);
        double worst = 0;
        for (std::size_t i = 0; i < image.pixel_count(); ++i)
            worst = std::max(worst, length(color_at(image, i, 0) - whole * color.at(i, 0)[3]));
        CHECK(worst < 1e-3);
    }
}

TEST_ON_EACH_BACKEND(
    "back-projected depth lies on the file's own mesh, whose roots keep their places") {
    const Scratch scratch;
    Model model;  // two squares: [-1, 1]^2 at z = 0, and [3, 7] x [-2, 2] at z = -3
    model.json["nodes"].push_back(
        R"({"mesh": 0, "translation": [5, 0, -3], "scale": [2, 2, 2]})"_j);
    model.json["scenes"][0]["nodes"].push_back(1);
    const Rendered dataset(
        backend, R"({
        "scene": {"objects": {"model": {"normalize": true, "position": [100, -50, 20]}}},
        "draws": 4,
        "parameters": {"objects.model.rotation": {"random_rotation": true}, "objects.model.scale": {"uniform": [[1, 1, 1], [2, 2, 2]]}},
        "views": {"sampler": "random", "count": 2, "distance": "fit", "look_at": [100, -50, 20], "K": [[60, 0, 22], [0, 70, 30], [0, 0, 1]]},
        "render": {"width": 48, "height": 56}, "outputs": {"depth": ["exr"], "position": ["exr"]}})",
        {"scene.objects.model.file=" + scratch.write("two.glb", model.glb()).string()});
    Box small, large;
    double worst = 0;
    for (const json& record : dataset.records) {
        const FloatImage depth = dataset.image("depth.exr", record["id"]);
        const FloatImage position = dataset.image("position.exr", record["id"]);
        const Affine to_file = pose_in(record["objects"][0]["object_to_world"]).inverse();
        CHECK(to_file.point({100, -50, 20}) == near({3, 0, -1.5}));
        for (uint32_t i = 0; i < depth.pixel_count(); ++i) {
            if (depth.at(i, 0)[0] == 0) continue;
            const Double3 world =
                back_projected(record["camera"], i % 48, i / 48, depth.at(i, 0)[0]);
            worst = std::max(worst, length(world - color_at(position, i, 0)));
            (to_file.point(world).z > -1.5 ? small : large).add(to_file.point(world));
        }
    }
    CHECK(worst < 2e-5);
    const auto check_square = [](const Box& seen, Double3 center, double half) {
        CHECK(seen.size().z < 1e-4);
        CHECK(seen.center() == near(center, 0.05));
        CHECK(seen.size().x == near(2 * half - 0.05, 0.0501));
        CHECK(seen.size().y == near(2 * half - 0.05, 0.0501));
    };
    check_square(small, {0, 0, 0}, 1);
    check_square(large, {5, 0, -3}, 2);
}

}  // namespace
}  // namespace raymill::test
