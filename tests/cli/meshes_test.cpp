// The program on bare mesh files.
#include "base/file.h"
#include "image/texture_file.h"
#include "support/dataset.h"

namespace raymill::test {
namespace {

using nlohmann::json;

const std::string kPyramid =
    "v 0 0 0\nv 4 0 0\nv 0 2 0\nv 0 0 -1\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n";

Words small_render(const std::filesystem::path& job, const std::filesystem::path& output) {
    return {program(),
            "render",
            job,
            "-o",
            output,
            "--device",
            "cpu",
            "--set",
            "render.width=24",
            "--set",
            "render.height=24",
            "--set",
            "render.spp=8"};
}

std::string image_of(const std::filesystem::path& dataset, const json& record) {
    return read_file(dataset / record["files"]["color.png"]["path"].get<std::string>());
}

TEST_CASE("inspect prints a file's triangles, bounds, materials and warnings") {
    const Scratch scratch;
    scratch.write("a.mtl", "newmtl wood\nKd 0.5 0.25 0\nmap_Kd wood.png\n");
    const std::string file =
        scratch.write("a.obj", "mtllib a.mtl\nusemtl wood\n" + kPyramid + "f 1 1 2\n");
    const Finished finished = run({program(), "inspect", file});
    REQUIRE(finished.code == 0);
    const json report = json::parse(finished.out);
    CHECK(report["triangles"] == 5);
    CHECK(report["bounds"] == json::parse("[[0, 0, -1], [4, 2, 0]]"));
    CHECK(report["materials"][0]["name"] == "wood");
    CHECK(report["materials"][0]["base_color"] == json::parse("[0.5, 0.25, 0]"));
    CHECK(report["warnings"] ==
          json::array({"texture wood.png is missing", "dropped 1 degenerate triangle"}));

    const Finished strict = run({program(), "inspect", file, "--strict"});
    CHECK(strict.code == 2);
    CHECK(strict.out.empty());
    CHECK(strict.err == has("a.obj: texture wood.png is missing"));
    CHECK(run({program(), "inspect", scratch.write("points.obj", "v 0 0 0\n")}).err ==
          has("points.obj: has no triangles"));
}

TEST_CASE("a mesh file gets 24 lit views that hold all of it, on a transparent background") {
    const Scratch scratch;
    const auto file = scratch.write("a.obj", "mtllib gone.mtl\n" + kPyramid);
    REQUIRE(run(small_render(file, scratch / "out")).code == 0);
    const std::vector<json> records = read_manifest(scratch / "out");
    REQUIRE(records.size() == 24);
    CHECK(records[0]["files"].contains("color.exr"));
    CHECK(records[0]["inputs"]["a.obj"] == checksum_text(hash_bytes(read_file(file))));
    CHECK(records[0]["warnings"] == json::array({"a.obj: material library gone.mtl is missing"}));
    // Normalised, its corners are sqrt(21) / 8 from the centre.
    const Affine pose =
        Affine::from_rows(records[5]["camera"]["camera_to_world_opengl"].get<Matrix4>());
    const double half_angle = std::asin(std::sqrt(21.0) / 8 / length(pose.position));
    CHECK(std::tan(half_angle) * records[5]["camera"]["K"][0][0].get<double>() ==
          near(12 / 1.08, 1e-4));
    for (const json& record : records) {
        const ByteImage image = decode_texture(image_of(scratch / "out", record));
        int border = 0;
        double light = 0;
        double coverage = 0;
        for (std::size_t i = 0; i < 24; ++i)
            border +=
                image.at(i, 0)[3] + image.at(i, 23)[3] + image.at(0, i)[3] + image.at(23, i)[3];
        for (std::size_t i = 0; i < image.values.size(); i += 4) {
            light += image.values[i] * image.values[i + 3];
            coverage += image.values[i + 3];
        }
        CHECK(border == 0);
        CHECK(light / coverage == near(190, 60));
    }

    const Finished strict = run(small_render(file, scratch / "strict") + Words{"--strict"});
    CHECK(strict.code == 2);
    CHECK(strict.err ==
          "raymill: error: " + file.string() + ": material library gone.mtl is missing\n");
    CHECK_FALSE(exists(scratch / "strict"));
}

TEST_CASE("in a folder, a bad mesh fails its own frames, until it is mended and retried") {
    const Scratch scratch;
    scratch.write("in [1]/a.obj", kPyramid);
    scratch.write("in [1]/sub/bad.OBJ", kPyramid + "f 1 2 9\n");
    scratch.write("in [1]/z.obj", kPyramid);
    scratch.write("in [1]/notes.txt", "");
    scratch.write("in [1]/._a.obj", "");
    const Words command =
        small_render(scratch / "in [1]", scratch / "out") + Words{"--set", "views.count=2"};
    CHECK(run(command).code == 3);
    const std::vector<json> records = read_manifest(scratch / "out");
    REQUIRE(records.size() == 6);
    CHECK(records[3]["status"] == "failed");
    CHECK(records[3]["variant"] == 1);
    CHECK(records[3]["error"] ==
          "sub/bad.OBJ: line 9: the face uses vertex 9, but there are only 4");
    CHECK(records[4]["parameters"]["objects.subject.file"] == "z.obj");
    CHECK(image_of(scratch / "out", records[4]) !=
          image_of(scratch / "out", records[0]));  // its own noise

    scratch.write("in [1]/sub/bad.OBJ", kPyramid);
    CHECK(run(command).code == 3);
    CHECK(run(command + Words{"--frames", "0,5"}).code == 0);
    CHECK(run(command + Words{"--retry-failed"}).err == has("rendered 2 frames"));
    CHECK(read_manifest(scratch / "out").at(3)["status"] == "ok");

    scratch.write("in [1]/b.obj", kPyramid);
    CHECK(run(command).err == has("nothing to render: 6 frames"));
    CHECK(run(small_render(scratch.write("empty/x.txt", "").parent_path(), scratch / "none")).err ==
          has("matches no .gltf"));
}

TEST_CASE("a folder gives the same pictures on two ranks, and an asset the same in any folder") {
    const Scratch scratch;
    for (const char* name : {"a", "b", "c", "d", "e"})
        scratch.write(std::string("many/") + name + ".obj", kPyramid);
    scratch.write("one/d.obj", kPyramid);
    const Words views = {"--set", "views.count=3"};
    REQUIRE(run(small_render(scratch / "many", scratch / "alone") + views).code == 0);
    REQUIRE(run(mpirun(2) + small_render(scratch / "many", scratch / "two") + views).code == 0);
    check_same_dataset(scratch / "two", scratch / "alone");
    const std::vector<json> records = read_manifest(scratch / "two");

    REQUIRE(run(small_render(scratch / "one", scratch / "short") + views).code == 0);
    CHECK(image_of(scratch / "short", read_manifest(scratch / "short").at(1)) ==
          image_of(scratch / "two", records.at(10)));
}

}  // namespace
}  // namespace raymill::test
