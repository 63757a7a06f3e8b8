// Tests the nodes, skins, morph targets and animations that an asset keeps until it is baked.
#include "assets/bake.h"
#include "loader/prepared_asset.h"
#include "support/gltf.h"

namespace raymill::test {
namespace {

using Numbers = std::vector<double>;

// Returns where a placement puts the square's corner (1, 1, 0).
Double3 baked_corner(const Asset& loaded, std::size_t placement = 0) {
    const Asset asset = bake_pose(loaded);
    const Placement& where = asset.placements.at(placement);
    return where.transform.point(asset.meshes.at(where.mesh).positions.at(3));
}

// Adds an animation with one channel, which has keyframes at 0 and 2 seconds.
nlohmann::json& add_animation(Model& model, const char* path, const std::vector<float>& values,
                              const char* type) {
    nlohmann::json animation = R"({"channels": [{"sampler": 0, "target": {"node": 0}}]})"_j;
    animation["name"] = path;
    animation["channels"][0]["target"]["path"] = path;
    animation["samplers"][0]["input"] = model.add_floats({0, 2}, "SCALAR");
    animation["samplers"][0]["output"] = model.add_floats(values, type);
    model.json["animations"].push_back(animation);
    return model.json["animations"].back();
}

// Adds a morph target that moves the corner (1, 1, 0) by `shift` along z.
void add_corner_target(Model& model, float shift) {
    const int accessor = model.add_floats({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, shift}, "VEC3");
    model.primitive()["targets"].push_back({{"POSITION", accessor}});
}

TEST_CASE("a glTF asset keeps its nodes' names, parents and local transforms") {
    Model model;
    model.json["nodes"] = R"([
        {"name": "hand", "mesh": 0, "scale": [2, 3, 1], "extensions": {"KHR_lights_punctual": {"light": 0}}},
        {"name": 7, "children": [2], "matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 5, 1]},
        {"name": "arm", "children": [0], "translation": [10, 0, 0], "rotation": [0, 0, 1, 0]}])"_j;
    model.json["scenes"][0]["nodes"] = {1};
    model.json["extensions"]["KHR_lights_punctual"]["lights"][0]["type"] = "point";
    Asset asset = model.load();
    REQUIRE(asset.nodes.size() == 3);
    CHECK(asset.nodes[0].name == "hand");
    CHECK(asset.nodes[0].parent == 2u);
    CHECK(asset.nodes[0].scale == Double3{2, 3, 1});
    CHECK(asset.nodes[1].name.empty());
    CHECK_FALSE(asset.nodes[1].parent.has_value());
    CHECK(asset.nodes[1].matrix.value().position == Double3{0, 0, 5});
    CHECK(asset.placements.at(0).node == 0u);
    CHECK(asset.meshes.at(0).positions.at(3) == Double3{1, 1, 0});
    CHECK(baked_corner(asset) == near({8, -3, 5}));

    asset.nodes[2].translation = {0, 20, 0};
    CHECK(baked_corner(asset) == near({-2, 17, 5}));
    CHECK(bake_pose(asset).lights.at(0).pose.position == near({0, 20, 5}));
    CHECK(baked_corner(bake_pose(asset)) == near({-2, 17, 5}));
}

TEST_CASE("a skinned mesh keeps the file's vertices, and follows its joints when it is baked") {
    Model model;
    model.json["nodes"] =
        R"([{"mesh": 0, "skin": 0}, {"children": [2]}, {"translation": [1, 0, 0]}])"_j;
    model.json["skins"][0] = R"({"name": "body", "joints": [1, 2]})"_j;
    model.json["skins"][0]["inverseBindMatrices"] =
        model.add_floats({1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0,  0, 0, 1,
                          1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -1, 0, 0, 1},
                         "MAT4");
    nlohmann::json& attributes = model.primitive()["attributes"];
    attributes["JOINTS_0"] =
        model.add_floats({0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0}, "VEC4");
    attributes["WEIGHTS_0"] =
        model.add_floats({1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 0.25, 0.75, 0, 0}, "VEC4");
    Asset asset = model.load();
    CHECK(asset.skins.at(0).name == "body");
    CHECK(asset.skins[0].joints == std::vector<std::uint32_t>{1, 2});
    CHECK(asset.skins[0].inverse_bind_matrices.at(1).position == Double3{-1, 0, 0});
    CHECK(asset.deformers.at(0).joint_sets.at(0).at(3).joints[1] == 1);
    CHECK(asset.deformers[0].joint_sets[0][3].weights[1] == 0.75);
    CHECK(baked_corner(asset) == near({1, 1, 0}));

    // A quarter turn about z at (1, 0, 0) takes the corner to the origin, with a weight of 0.75.
    asset.nodes[2].rotation = {0, 0, std::sqrt(0.5), std::sqrt(0.5)};
    CHECK(baked_corner(asset) == near({0.25, 0.25, 0}));
}

TEST_CASE("morph targets stay apart from the vertices, and apply before the node's transform") {
    Model model;
    add_corner_target(model, 4);
    model.json["meshes"][0]["weights"] = {0.5};
    model.json["nodes"][0]["scale"] = {1, 1, 10};
    Asset asset = model.load();
    CHECK(asset.meshes.at(0).positions.at(3) == Double3{1, 1, 0});
    CHECK(asset.nodes.at(0).morph_weights == Numbers{0.5});
    CHECK(baked_corner(asset) == Double3{1, 1, 20});
    asset.nodes[0].morph_weights = {-1};
    CHECK(baked_corner(asset) == Double3{1, 1, -40});
}

TEST_CASE("morph targets move UVs and colours, but an opaque material's alpha stays 1") {
    Model model;
    model.primitive()["attributes"]["COLOR_0"] = model.add_floats(std::vector(16, 1.0f), "VEC4");
    nlohmann::json& target = model.primitive()["targets"][0];
    target["COLOR_0"] = model.add_floats(std::vector(16, -1.0f), "VEC4");
    target["TEXCOORD_0"] = model.add_floats(std::vector(8, 2.0f), "VEC2");
    model.json["meshes"][0]["weights"] = {0.25};
    const Asset opaque = bake_pose(model.load());
    CHECK(opaque.meshes.at(0).uvs.at(0) == Float4{0.5, 1.5, 0.5, 1.5});
    CHECK(opaque.meshes[0].colors.at(0) == Float4{0.75, 0.75, 0.75, 1});
    CHECK_FALSE(opaque.materials.at(0).vertex_alpha);

    model.material()["alphaMode"] = "BLEND";
    const Asset blended = bake_pose(model.load());
    CHECK(blended.meshes.at(0).colors.at(0)[3] == 0.75f);
    CHECK(blended.materials.at(0).vertex_alpha);
}

TEST_CASE("animations keep their names, channels and keyframes") {
    Model model;
    add_animation(model, "rotation", {0, 0, 0, 1, 0, 0, 1, 0}, "VEC4");
    add_animation(model, "scale", {1, 1, 1, 2, 2, 2}, "VEC3")["samplers"][0]["interpolation"] =
        "STEP";
    add_animation(model, "translation", {0, 0, 0, 1, 2, 3, 0, 0, 0, 0, 0, 0, 4, 5, 6, 0, 0, 0},
                  "VEC3")["samplers"][0]["interpolation"] = "CUBICSPLINE";
    const Asset asset = model.load({.animations = true});
    CHECK(asset.warnings.empty());
    REQUIRE(asset.animations.size() == 3);
    using Interpolation = AnimationSampler::Interpolation;
    const AssetAnimation& turn = asset.animations[0];
    CHECK(turn.name == "rotation");
    CHECK(turn.channels.at(0).path == AnimationChannel::Path::rotation);
    CHECK(turn.samplers.at(0).interpolation == Interpolation::linear);
    CHECK(turn.samplers[0].seconds == Numbers{0, 2});
    CHECK(turn.samplers[0].values.values == Numbers{0, 0, 0, 1, 0, 0, 1, 0});
    CHECK(asset.animations[1].samplers.at(0).interpolation == Interpolation::step);
    const AnimationSampler& spline = asset.animations[2].samplers.at(0);
    CHECK(spline.interpolation == Interpolation::cubic_spline);
    CHECK(spline.values.vector(4) == Double3{4, 5, 6});
}

TEST_CASE("a node whose morph weights are animated gets all targets, on a mesh of its own") {
    Model model;
    add_corner_target(model, 4);
    add_corner_target(model, 100);
    model.json["nodes"].push_back({{"mesh", 0}});
    model.json["scenes"][0]["nodes"] = {0, 1};
    add_animation(model, "weights", {0, 0, 0.5, 0.25}, "SCALAR");
    CHECK(model.load().meshes.size() == 1);
    CHECK(model.load().deformers.empty());

    Asset asset = model.load({.animations = true});
    const NumberTable& keys = asset.animations.at(0).samplers.at(0).values;
    REQUIRE(keys.columns == 2);
    asset.nodes.at(0).morph_weights = {keys.row(1)[0], keys.row(1)[1]};
    CHECK(baked_corner(asset, 0) == Double3{1, 1, 27});
    CHECK(baked_corner(asset, 1) == Double3{1, 1, 0});

    model.primitive()["targets"][1]["POSITION"] = 99;
    CHECK(model.load({.animations = true}).warnings.at(0) == has("ignored a morph target"));
}

TEST_CASE("a broken animation is a warning, and only if animations are asked for") {
    const auto warning_after = [](const char* pointer, const nlohmann::json& value) {
        Model model;
        add_animation(model, "scale", {1, 1, 1, 2, 2, 2}, "VEC3");
        add_animation(model, "rotation", {0, 0, 0, 1, 0, 0, 1, 0}, "VEC4");
        model.add_floats({2, 0}, "SCALAR");    // accessor 7
        model.add_floats({0, NAN}, "SCALAR");  // accessor 8
        model.json["animations"][0][nlohmann::json::json_pointer(pointer)] = value;
        CHECK(model.load().warnings.empty());
        const Asset asset = model.load({.strict = true, .animations = true});
        CHECK(asset.animations.at(0).channels.empty());
        CHECK(asset.animations.at(1).channels.size() == 1);
        return asset.warnings.empty() ? "none" : asset.warnings[0];
    };
    CHECK(warning_after("/samplers/0/input", 7) ==
          "ignored an animation channel: animations[0].samplers[0].input: has times that run "
          "backwards");
    CHECK(warning_after("/samplers/0/input", 8) == has("not finite"));
    CHECK(warning_after("/samplers/0/interpolation", "CUBICSPLINE") ==
          has("has 6 numbers, but its keyframes need 18"));
    CHECK(warning_after("/channels/0/target/node", 5) == has("there are only 1 nodes"));
    CHECK(warning_after("/channels/0/target/path", "weights") == has("no morph targets"));
    CHECK(warning_after("", 3) == has("animations[0]: must be an object"));
    CHECK(warning_after("/channels/0/target", {{"path", "pointer"}}) == "none");
}

TEST_CASE("a still image does not read a buffer that only an animation uses") {
    Model model;
    add_animation(model, "scale", {1, 1, 1, 2, 2, 2}, "VEC3");
    model.json["buffers"].push_back({{"uri", "keys.bin"}});
    model.json["bufferViews"].back() = {{"buffer", 1}, {"byteLength", 24}};
    const Scratch scratch;
    const std::filesystem::path file = scratch.write("a.glb", model.glb());
    const std::uint64_t hash = load_asset(file).hash;
    scratch.write("keys.bin", std::string(24, '\0'));
    CHECK(load_asset(file).hash == hash);
    CHECK(load_asset(file, {.animations = true}).hash != hash);
}

TEST_CASE("a broken skin fails a file only if a mesh of the shown scene uses it") {
    Model model;
    model.json["skins"] = R"([{"joints": [9]}, 3])"_j;
    model.json["nodes"][0]["skin"] = 0;  // the primitive has no joints, so the skin does not apply
    CHECK(model.load({.strict = true, .animations = true}).skins.empty());

    nlohmann::json& attributes = model.primitive()["attributes"];
    attributes["JOINTS_0"] = model.add_floats(std::vector(16, 0.0f), "VEC4");
    attributes["WEIGHTS_0"] = model.add_floats(std::vector(16, 0.25f), "VEC4");
    CHECK(refusal([&] { model.load(); }) == has("skins[0].joints[0]: is 9"));

    model.json["nodes"].push_back({{"mesh", 0}});
    model.json["scenes"][0]["nodes"] = {1};
    const Asset asset = model.load({.strict = true, .animations = true});
    CHECK(asset.warnings.empty());
    CHECK(baked_corner(asset) == Double3{1, 1, 0});
}

TEST_CASE("preparing an asset bakes the pose that its nodes hold at that time") {
    Model model;
    add_corner_target(model, 4);
    model.json["meshes"][0]["weights"] = {0.5};
    Asset asset = model.load();
    CHECK(prepare_asset(asset, {}).bounds.high == near({1, 1, 2}));
    asset.nodes.at(0).morph_weights = {1};
    asset.nodes[0].translation = {10, 0, 0};
    CHECK(prepare_asset(asset, {}).bounds.high == near({11, 1, 4}));
}

}  // namespace
}  // namespace raymill::test
