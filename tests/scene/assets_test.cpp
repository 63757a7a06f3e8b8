#include <fmt/core.h>

#include "assets/shapes.h"
#include "base/file.h"
#include "base/text.h"
#include "bvh/convert.h"
#include "frames/scene_sync.h"
#include "scene/geometry_table.h"
#include "support/process.h"
#include "support/render.h"

namespace raymill::test {
namespace {

std::size_t triangle_count(const PreparedAsset& asset) {
    std::size_t count = 0;
    for (const PreparedAsset::Part& part : asset.parts) count += part.mesh->faces;
    return count;
}

// Positive if the faces are counter-clockwise from outside.
double volume(const PreparedAsset::Part& part) {
    double total = 0;
    for (std::size_t i = 0; i < part.mesh->triangles.size(); ++i) {
        if (!part.mesh->is_original(i)) continue;
        const Corners c = corners_of(part.mesh->triangles[i]);
        total += dot(to_double(c.a), cross(to_double(c.b), to_double(c.c))) / 6;
    }
    return total * std::abs(part.mesh_to_file.determinant());
}

TEST_CASE("the built-in solids have their stated sizes and face outwards") {
    CHECK(volume(prepare_asset(Asset::of(make_cube()), {}).parts.at(0)) == near(8, 1e-9));
    const PreparedAsset sphere = prepare_asset(Asset::of(make_sphere()), {});
    CHECK(volume(sphere.parts.at(0)) == near(4 * kPi / 3, 3 * 0.0003 * 4 * kPi / 3));
    CHECK(sphere.bounds.high == Double3{1, 1, 1});
    CHECK(sphere.warnings.empty());
}

TEST_CASE(
    "parts are merged into one tree unless instancing saves much, and mirrored ones keep their "
    "outside") {
    Asset asset = Asset::of(make_cube());
    asset.placements.push_back({0, translation({5, 0, 0}) * scaling({-1, 1, 1})});
    asset.meshes.push_back(make_sphere());
    asset.placements.push_back({1, translation({0, 9, 0}) * euler_rotation({0, 0, 45})});
    asset.placements.push_back({1, translation({0, -3, 0})});
    const PreparedAsset prepared = prepare_asset(asset, {});
    REQUIRE(prepared.parts.size() == 3);
    CHECK(volume(prepared.parts[0]) == near(16, 1e-9));
    CHECK(prepared.parts[1].mesh == prepared.parts[2].mesh);
    // The turned sphere's box would reach to 9 + 1.41; its vertices do not.
    CHECK(prepared.bounds.low == near({-1, -4, -1}, 1e-6));
    CHECK(prepared.bounds.high == near({6, 10, 1}, 1e-6));
}

TEST_CASE("degenerate and non-finite triangles are dropped with a warning") {
    Mesh mesh = make_rectangle();
    mesh.positions.insert(mesh.positions.end(), {{NAN, 0, 0}, {0, INFINITY, 0}, {0, 0, 0}});
    mesh.faces.insert(mesh.faces.end(), {{0, 1, 4}, {0, 1, 5}, {0, 0, 1}, {0, 6, 2}, {3, 3, 3}});
    const PreparedAsset prepared = prepare_asset(Asset::of(mesh), {.smooth = true});
    CHECK(triangle_count(prepared) == 2);
    CHECK(prepared.bounds.size() == Double3{2, 2, 0});
    CHECK(prepared.warnings ==
          std::vector<std::string>{"dropped 2 triangles with a vertex that is not finite",
                                   "dropped 3 degenerate triangles"});
    mesh.faces.erase(mesh.faces.begin(), mesh.faces.begin() + 2);
    CHECK(refusal([&] { prepare_asset(Asset::of(mesh), {}); }) ==
          has("has no triangles to render; dropped 2"));
}

TEST_CASE("an object is placed by up, normalize, scale, rotation and position, in that order") {
    const Scratch scratch;
    // In map coordinates, where floats are a quarter of a unit apart. The fourth vertex is unused.
    scratch.write(
        "a.ply",
        "ply\nformat ascii 1.0\nelement vertex 4\nproperty double x\nproperty double y\n"
        "property double z\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n"
        "4000000.1 0 0\n4000000.5 0 0\n4000000.1 0.2 0.1\n0 0 0\n3 0 1 2\n");
    const Job job =
        load_job(scratch.write("scene.json", R"({"camera": {"distance": 1}, "objects": {"a": {
        "file": "a.ply", "up": "y", "normalize": true, "scale": [2, 4, 8], "rotation": [90, 0, 90], "position": [10, 20, 30]}}})"));
    // Centred and scaled: (-0.5, 0.25, 0.125). Up: (-0.5, -0.125, 0.25). Scale: (-1, -0.5, 2).
    // About X: (-1, -2, -0.5). About Z: (2, -1, -0.5).
    CHECK(snapshot_of(job.scene)->geometry->object_to_world.at(0).point({4000000.1, 0.2, 0.1}) ==
          near({12, 19, 29.5}, 1e-6));
}

TEST_CASE("a stray object does not cost a far scene its precision, and is warned of") {
    std::vector<std::string> changes = {R"(scene.objects={"stray": {"shape": "cube"}})"};
    for (const char* name : {"a", "b"}) {
        changes.push_back(fmt::format(
            R"(scene.objects.{}={{"shape": "cube", "position": [5e5, 5e6, 0]}})", name));
    }
    const auto scene = snapshot_of(load_job("scenes/cornell.json", changes).scene)->geometry;
    CHECK(scene->origin == near({5e5, 5e6, 0}, 2));
    CHECK(scene->warnings.at(0) == has(R"(object "stray" is so far from the others)"));
}

TEST_CASE("rectangles and cubes are joined, unless that would cost a small object its precision") {
    const auto instances = [](const Words& changes) {
        return snapshot_of(load_job("scenes/cornell.json", changes).scene)
            ->geometry->instances.size();
    };
    CHECK(instances({}) == 1);
    CHECK(instances({"scene.objects.floor.scale=1000"}) == 2);
    CHECK(instances({R"(scene.objects.speck={"shape": "cube", "scale": 1e-4})"}) == 9);
}

TEST_ON_EACH_BACKEND("joined shapes keep their ids, materials, UVs and fronts") {
    // The speck, behind the camera, keeps the shapes apart.
    const Words apart = {
        R"(scene.objects.z={"shape": "cube", "scale": 1e-4, "position": [0, -9, 0]})"};
    const Words common = {"render.width=40", "render.height=40", "render.spp=16",
                          "render.bounces=0", "scene.objects.lamp.scale=[-0.5, 0.5, 1]"};
    const std::vector<PassFormat> kinds = {{PassType::color, SampleType::single, 4},
                                           {PassType::instance, SampleType::single, 1},
                                           {PassType::albedo, SampleType::single, 3},
                                           {PassType::uv, SampleType::single, 3}};
    const std::unique_ptr<Renderer> device = open_renderer(backend);
    const std::vector<PassImage> joined =
        render_images(*device, load_job("scenes/cornell.json", common), kinds);
    const std::vector<PassImage> separate =
        render_images(*device, load_job("scenes/cornell.json", common + apart), kinds);
    for (std::size_t k = 0; k < kinds.size(); ++k) {
        const std::size_t count = joined[k].pixel_count() * kinds[k].channels;
        std::size_t equal = 0;
        for (std::size_t i = 0; i < count; ++i)
            equal += std::abs(joined[k].values<float>()[i] - separate[k].values<float>()[i]) < 1e-4f
                         ? 1u
                         : 0u;
        CHECK_MESSAGE(equal >= count * 99 / 100, k);  // a ray along an edge may meet either side
    }
}

TEST_CASE("a second scene of the same assets shares their BVHs") {
    const std::string objects =
        R"(scene.objects={"floor": {"shape": "rectangle"}, "ball": {"shape": "sphere"}})";
    AssetCache cache;
    const auto meshes_of = [&](const Words& changes) {
        return load_still_scene(load_job("scenes/cornell.json", changes).scene, cache)
            .snapshot->geometry->meshes;
    };
    const auto first = meshes_of({objects});
    const auto second = meshes_of({objects, "scene.objects.floor.scale=2"});
    CHECK(second.size() == 2);
    for (const auto& mesh : second) CHECK(std::ranges::count(first, mesh) == 1);
}

TEST_CASE("an emitter beyond the limit on lights is left out of them, even if it is the only one") {
    AssetCache cache;
    const Words glowing_ball = {R"(scene.objects={"ball": {"shape": "sphere"}})",
                                "scene.objects.ball.material_overrides.emission=1"};
    const StillScene scene =
        load_still_scene(load_job("scenes/cornell.json", glowing_ball).scene, cache);
    const std::size_t triangles = scene.snapshot->geometry->mesh_of(0).triangles.size();
    for (const std::size_t limit : {triangles - 1, triangles}) {
        GeometryTable table = *scene.snapshot->geometry;
        table.emitter_slots = 0;
        table.instances[0].first_emitter = kNoEmitters;
        reserve_emitters(scene.snapshot->materials->layout, limit, table);
        CHECK(table.emitter_slots == (limit < triangles ? 0 : triangles));
        CHECK(table.warnings.size() == (limit < triangles ? 1 : 0));
    }
}

TEST_CASE("every real file loads with the triangle count that its list gives" *
          doctest::test_suite("data")) {
    const std::string list = read_file(data_folder() / "data/SOURCES.md");
    std::filesystem::path folder;
    int checked = 0;
    for (const std::string_view line : split(list, '\n')) {
        if (line.starts_with("## ")) folder = data_folder() / "data" / line.substr(3);
        const std::vector<std::string_view> cells = split(line, '|');
        if (!line.starts_with("| `") || folder.string().ends_with("envmaps/")) continue;
        std::filesystem::path file = folder / split(cells[1], '`')[1];
        const Scratch scratch;
        if (file.extension() == ".xz")
            file = scratch.write(file.stem(), run({"xz", "-dc", file}).out);
        std::string count(trim(cells[4]));
        std::erase(count, ',');
        CHECK_MESSAGE(std::to_string(load_asset(file, {.strict = true}).triangle_count()) == count,
                      file);
        ++checked;
    }
    CHECK(checked >= 46);
}

}  // namespace
}  // namespace raymill::test
