#include "support/gltf.h"

#include "assets/asset.h"
#include "assets/bake.h"
#include "base/error.h"
#include "loader/prepared_asset.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

// The buffer holds a unit square's corners with a spare float after each, and then its indices.
const std::string kBinary = bytes_of<float>({0, 0, 0, 9, 1, 0, 0, 9, 0, 1, 0, 9, 1, 1, 0, 9}) +
                            bytes_of<std::uint16_t>({0, 1, 2, 2, 1, 3});
const std::string kJson = R"({
    "asset": {"version": "2.0"}, "scene": 1, "scenes": [{"nodes": [2]}, {"nodes": [0]}],
    "nodes": [{"children": [1], "translation": [10, 0, 0], "rotation": [0, 0, 0.70710678, 0.70710678]},
              {"mesh": 0, "matrix": [2, 0, 0, 0, 0, 3, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]}, {"mesh": 0}],
    "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
    "accessors": [{"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
                  {"bufferView": 1, "componentType": 5123, "count": 6, "type": "SCALAR"}],
    "bufferViews": [{"buffer": 0, "byteLength": 64, "byteStride": 16},
                    {"buffer": 0, "byteOffset": 64, "byteLength": 12}],
    "buffers": [{"byteLength": 76}]})";

Asset load_glb(const std::string& json) {
    const Scratch scratch;
    return bake_pose(load_asset(scratch.write("a.GLB", make_glb(json, kBinary))));
}

Asset load_with(const char* from, const char* to) { return load_glb(replaced(kJson, from, to)); }

TEST_CASE("a glTF file gives its default scene, with nested transforms") {
    const Asset asset = load_glb(kJson);
    REQUIRE(asset.placements.size() == 1);
    CHECK(asset.meshes.at(0).positions.at(3) == Double3{1, 1, 0});
    CHECK(asset.meshes.at(0).faces == std::vector<Face>{{0, 1, 2}, {2, 1, 3}});
    CHECK(asset.placements[0].transform.point({1, 1, 0}) == near({7, 2, 5}));
    CHECK(load_with(R"("scene": 1,)", "").placements.at(0).transform.position == Double3{});
}

TEST_CASE("glTF strips, fans and unindexed triangles are assembled, and lines skipped") {
    const auto faces = [](const char* how) {
        return load_with(R"("indices": 1)", how).meshes.at(0).faces;
    };
    CHECK(faces(R"("mode": 4)") == std::vector<Face>{{0, 1, 2}});
    CHECK(faces(R"("mode": 5)") == std::vector<Face>{{0, 1, 2}, {1, 3, 2}});
    CHECK(faces(R"("mode": 6)") == std::vector<Face>{{0, 1, 2}, {0, 2, 3}});
    CHECK(load_with(R"("indices": 1)", R"("mode": 1)").warnings.at(0) ==
          "skipped 1 primitive of points, lines or no positions");
}

TEST_CASE("sparse and normalised glTF accessors are decoded") {
    const Mesh sparse =
        load_with(
            R"({"bufferView": 0, "componentType": 5126,)",
            R"({"sparse": {"count": 1, "indices": {"bufferView": 1, "byteOffset": 10, "componentType": 5123},
                                                 "values": {"bufferView": 0, "byteOffset": 16}}, "componentType": 5126,)")
            .meshes.at(0);
    CHECK(sparse.positions == std::vector<Double3>{{}, {}, {}, {1, 0, 0}});
    const Mesh bytes = load_with(R"({"bufferView": 0, "componentType": 5126,)",
                                 R"({"bufferView": 1, "normalized": true, "componentType": 5121,)")
                           .meshes.at(0);
    CHECK(bytes.positions.at(3) == near({0, 3.0 / 255, 0}));
}

TEST_CASE("a glTF buffer may be embedded or beside the file, and nowhere else") {
    const Scratch scratch;
    const auto load = [&](const std::string& uri) {
        return load_asset(scratch.write(
            "in/a.gltf", replaced(kJson, R"("byteLength": 76)", R"("uri": ")" + uri + '"')));
    };
    scratch.write("in/sub/a b.bin", kBinary);
    const Asset beside = load("sub/a%20b.bin");
    CHECK(beside.meshes.at(0).positions.at(3) == Double3{1, 1, 0});
    scratch.write("in/sub/a b.bin", kBinary + "more");
    CHECK(load("sub/a%20b.bin").hash != beside.hash);

    const Asset embedded =
        load("data:application/octet-stream;base64,AACAPwAAAEAAAEBA" + std::string(86, 'A') + "==");
    CHECK(embedded.meshes.at(0).positions.at(0) == Double3{1, 2, 3});

    const std::string outside = scratch.write("outside.bin", kBinary);
    CHECK(refusal([&] { load("sub/../../outside.bin"); }) == has("lies outside"));
    CHECK(refusal([&] { load(outside); }) == has("lies outside"));
    CHECK(refusal([&] { load("http://localhost/a.bin"); }) == has("is a URL"));
    CHECK(refusal([&] { load("gone.bin"); }) == "buffers[0].uri: gone.bin is missing");
}

TEST_CASE("a bad glTF file is refused with the place and the cause") {
    const auto with = [](const char* from, const char* to) {
        return refusal([&] { load_with(from, to); });
    };
    CHECK(with(R"("count": 4)", R"("count": 3)") ==
          "meshes[0].primitives[0].indices: uses vertex 3, but there are only 3");
    CHECK(with(R"("count": 4)", R"("count": 5)") == has("accessors[0]: its 5 elements do not fit"));
    CHECK(with(R"("count": 4)", R"("count": 4000000000)") ==
          has("accessors[0].count: is 4000000000; the limit"));
    CHECK(with(R"("bufferView": 0, "componentType": 5126, "count": 4)",
               R"("componentType": 5126, "count": 3900000)") == has("out of all proportion"));
    CHECK(with(R"("count": 4)", R"("count": "4")") == has("accessors[0].count: must be a number"));
    CHECK(with(R"("POSITION": 0)", R"("POSITION": 7)") ==
          has("is 7, but there are only 2 accessors"));
    CHECK(with(R"("byteLength": 12)", R"("byteLength": 13)") ==
          has("bufferViews[1]: ends at byte 77"));
    CHECK(with(R"({"mesh": 0, )", R"({"children": [0], )") == has("cycle"));
    CHECK(with(R"("2.0")", R"("1.0")") == has("only glTF 2"));
    CHECK(with(R"("scene": 1)", R"("extensionsRequired": ["ACME_voxels"])") ==
          has("requires the unsupported extension \"ACME_voxels\""));
    CHECK(load_with(R"("scene": 1)", R"("extensionsUsed": ["ACME_voxels"])").warnings.at(0) ==
          has("ACME_voxels"));
}

TEST_CASE("a GLB file that is cut or scrambled loads or is refused, and does nothing worse") {
    const Scratch scratch;
    const std::string whole = make_glb(kJson, kBinary);
    const auto attempt = [&](const std::string& bytes) {
        return refusal(
            [&] { prepare_asset(load_asset(scratch.write("a.glb", bytes)), {.smooth = true}); });
    };
    for (std::size_t size = 0; size < whole.size(); size += 7)
        CHECK(attempt(whole.substr(0, size)) != "accepted");
    Random random;
    int accepted = 0;
    for (int i = 0; i < 1500; ++i) {
        std::string bytes = whole;
        char& byte = bytes[random.bits() % bytes.size()];
        byte = static_cast<char>(byte >= '0' && byte <= '9' ? '0' + random.bits() % 10
                                                            : random.bits());
        accepted += attempt(bytes) == "accepted" ? 1 : 0;
    }
    CHECK(accepted > 100);
    CHECK(accepted < 1400);
}

}  // namespace
}  // namespace raymill::test
