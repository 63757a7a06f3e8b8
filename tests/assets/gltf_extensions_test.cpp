// Tests skins, morph targets, instancing and compression.
#include <draco/compression/encode.h>
#include <draco/mesh/triangle_soup_mesh_builder.h>
#include <meshoptimizer.h>

#include "assets/bake.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

Double3 placed_corner(const Asset& loaded, std::size_t placement = 0) {
    const Asset asset = bake_pose(loaded);
    const Placement& where = asset.placements.at(placement);
    return where.transform.point(
        asset.meshes.at(where.mesh).positions.at(3));  // the file has this corner at (1, 1, 0)
}

TEST_CASE("default morph weights shape a mesh, and a node's own come first") {
    Model model;
    model.primitive()["targets"][0]["POSITION"] =
        model.add_floats({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4}, "VEC3");
    CHECK(placed_corner(model.load()) == Double3{1, 1, 0});
    model.json["meshes"][0]["weights"] = {0.5};
    model.json["nodes"].push_back(R"({"mesh": 0, "weights": [0.25]})"_j);
    model.json["scenes"][0]["nodes"] = {0, 1};
    CHECK(placed_corner(model.load(), 0) == Double3{1, 1, 2});
    CHECK(placed_corner(model.load(), 1) == Double3{1, 1, 1});
}

TEST_CASE("a skin's joints pose a mesh, and its node's transform is ignored") {
    Model model;
    model.json["nodes"] =
        R"([{"mesh": 0, "skin": 0, "translation": [100, 0, 0]}, {"translation": [0, 0, 5], "children": [2]}, {"scale": [3, 3, 3]}])"_j;
    model.json["skins"][0]["joints"] = {1, 2};
    model.json["skins"][0]["inverseBindMatrices"] =
        model.add_floats({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, -5, 1,
                          1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0,  1},
                         "MAT4");
    nlohmann::json& attributes = model.primitive()["attributes"];
    attributes["JOINTS_0"] =
        model.add_floats({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0}, "VEC4");
    attributes["WEIGHTS_0"] =
        model.add_floats({1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0.5, 0.5, 0, 0}, "VEC4");
    CHECK(placed_corner(model.load()) == near({2, 2, 2.5}));
    model.json["skins"][0]["joints"] = {1};
    CHECK(refusal([&] { model.load(); }) == has("uses joint 1, but its skin has only 1"));
}

TEST_CASE("GPU instances apply within their node") {
    Model model;
    model.json["nodes"][0]["scale"] = {2, 2, 2};
    nlohmann::json& attributes =
        model.json["nodes"][0]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"];
    attributes["TRANSLATION"] = model.add_floats({0, 0, 0, 10, 0, 0}, "VEC3");
    attributes["ROTATION"] = model.add_floats({0, 0, 0, 1, 0, 0, 1, 0}, "VEC4");
    CHECK(model.load().triangle_count() == 4);
    CHECK(placed_corner(model.load(), 1) == near({18, -2, 0}));
    attributes["SCALE"] = model.add_floats({1, 1, 1}, "VEC3");
    CHECK(refusal([&] { model.load(); }) == has("differ in count"));
}

TEST_CASE("meshopt views decode, though their fallback buffer is nowhere") {
    const std::array<float, 12> positions = {0, 0, 0, 1, 0, 0, 0, 1, 0, 7, 8, 9};
    std::vector<unsigned char> packed(meshopt_encodeVertexBufferBound(4, 12));
    packed.resize(
        meshopt_encodeVertexBuffer(packed.data(), packed.size(), positions.data(), 4, 12));
    Model model;
    model.json["buffers"].push_back(R"({"byteLength": 1000000})"_j);
    const int view = model.add_view({packed.begin(), packed.end()});
    nlohmann::json extension = model.json["bufferViews"][static_cast<std::size_t>(view)];
    extension.update(R"({"mode": "ATTRIBUTES", "count": 4, "byteStride": 12})"_j);
    const auto load_with = [&](const nlohmann::json& change) {
        model.json["bufferViews"][0] = {{"buffer", 1},
                                        {"byteLength", 48},
                                        {"extensions", {{"EXT_meshopt_compression", extension}}}};
        model.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"].update(change);
        return model.load();
    };
    CHECK(placed_corner(load_with("{}"_j)) == Double3{7, 8, 9});
    CHECK(refusal([&] { load_with(R"({"count": 4000000000})"_j); }) == has("cannot hold"));
    CHECK(refusal([&] { load_with(R"({"byteLength": 20})"_j); }) == has("damaged"));
    CHECK(refusal([&] { load_with(R"({"byteStride": 7})"_j); }) == has("do not go together"));
    CHECK(refusal([&] { load_with(R"({"filter": "QUATERNION"})"_j); }) ==
          has("not a filter for a stride of 12"));
}

TEST_CASE("Draco primitives decode, with their normalised attributes") {
    draco::TriangleSoupMeshBuilder builder;
    builder.Start(1);
    const int position =
        builder.AddAttribute(draco::GeometryAttribute::POSITION, 3, draco::DT_FLOAT32);
    const int color = builder.AddAttribute(draco::GeometryAttribute::COLOR, 3, draco::DT_UINT8);
    const std::array<float, 9> corners = {0, 0, 0, 2, 0, 0, 0, 3, 0};
    builder.SetAttributeValuesForFace(position, draco::FaceIndex(0), corners.data(), &corners[3],
                                      &corners[6]);
    builder.SetPerFaceAttributeValueForFace(color, draco::FaceIndex(0), Rgba{51, 0, 255}.data());
    draco::EncoderBuffer packed;
    REQUIRE(draco::Encoder().EncodeMeshToBuffer(*builder.Finalize(), &packed).ok());

    const auto load = [&](std::size_t size) {
        Model model;
        model.json["accessors"] = R"([{"componentType": 5126, "count": 3, "type": "VEC3"},
                                      {"componentType": 5121, "normalized": true, "count": 3, "type": "VEC3"}])"_j;
        model.primitive() = R"({"attributes": {"POSITION": 0, "COLOR_0": 1}})"_j;
        model.primitive()["extensions"]["KHR_draco_mesh_compression"] = {
            {"bufferView", model.add_view({packed.data(), size})},
            {"attributes", {{"POSITION", position}, {"COLOR_0", color}}}};
        return model.load();
    };
    const Mesh mesh = load(packed.size()).meshes.at(0);
    const auto corner = [&](std::size_t i) { return mesh.positions.at(mesh.faces.at(0)[i]); };
    CHECK(cross(corner(1) - corner(0), corner(2) - corner(0)) == Double3{0, 0, 6});
    CHECK(mesh.colors.at(0) == Float4{0.2f, 0, 1, 1});
    CHECK(refusal([&] { load(packed.size() / 2); }) == has("the compressed data is damaged"));
}

TEST_CASE("the material extensions reach the material") {
    Model model;
    model.material() = R"({"extensions": {
        "KHR_materials_ior": {"ior": 1.33}, "KHR_materials_transmission": {"transmissionFactor": 0.9},
        "KHR_materials_specular": {"specularFactor": 0.5, "specularColorFactor": [1, 2, 3], "specularTexture": {"index": 0}},
        "KHR_materials_clearcoat": {"clearcoatFactor": 0.8, "clearcoatRoughnessFactor": 0.1, "clearcoatRoughnessTexture": {"index": 0}},
        "KHR_materials_sheen": {"sheenColorFactor": [0.1, 0.2, 0.3], "sheenRoughnessFactor": 0.7, "sheenRoughnessTexture": {"index": 0}}}})"_j;
    model.add_texture(make_png(1, {{}}));
    const MaterialSpec sheet = model.load().materials.at(0);
    CHECK(sheet.ior == 1.33);
    CHECK(sheet.thin);
    CHECK(sheet[Property::metallic].factor.x == 1);
    CHECK(sheet[Property::transmission].factor.x == 0.9);
    CHECK(sheet[Property::specular_color].factor == Double3{1, 2, 3});
    CHECK(sheet[Property::specular].texture->channel == 3);
    CHECK(sheet[Property::clearcoat].factor.x == 0.8);
    CHECK(sheet[Property::clearcoat_roughness].texture->channel == 1);
    CHECK(sheet[Property::sheen_color].factor.z == 0.3);
    CHECK(sheet[Property::sheen_roughness].texture->channel == 3);

    model.material()["extensions"]["KHR_materials_volume"] =
        R"({"thicknessFactor": 1, "attenuationDistance": 2, "attenuationColor": [1, 0.5, 0]})"_j;
    const MaterialSpec solid = model.load().materials.at(0);
    CHECK_FALSE(solid.thin);
    CHECK(solid.attenuation_distance == 2);
    CHECK(solid.attenuation_color == Double3{1, 0.5, 0});
}

TEST_CASE("a texture that is missing or damaged is a warning, and an error when strict") {
    Model model;
    const std::string png = make_png(8, std::vector<Rgba>(64));
    model.base()["baseColorTexture"]["index"] = model.add_texture(png.substr(0, png.size() / 2));
    CHECK(model.load().warnings.at(0) == has("texture images[0] is not a readable PNG image"));
    model.json["images"][0] = {{"uri", "wood%20grain.png"}};
    CHECK(model.load().warnings == std::vector<std::string>{"texture wood grain.png is missing"});
    CHECK_FALSE(model.load().materials.at(0)[Property::base_color].texture.has_value());
    CHECK(refusal([&] { model.load({.strict = true}); }) == "texture wood grain.png is missing");
    CHECK(model.load({.strict = true, .materials = false}).warnings.empty());
}

}  // namespace
}  // namespace raymill::test
