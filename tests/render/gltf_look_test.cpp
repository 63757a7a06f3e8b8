// What the Khronos test models show, on squares made here.
#include <webp/encode.h>

#include <numbers>

#include "support/gltf.h"

namespace raymill::test {
namespace {

constexpr Rgba kRed = {255, 0, 0, 255};
constexpr Rgba kGreen = {0, 255, 0, 255};
constexpr Rgba kBlue = {0, 0, 255, 255};
constexpr Rgba kWhite = {255, 255, 255, 255};
constexpr double kSrgb128 = 0.21586;

// Gives a white Lambertian surface that faces it a radiance of 1.
constexpr const char* kSun =
    R"(scene.lights.sun={"type": "sun", "angle": 0, "irradiance": 3.14159265})";

// The letter of the colour at each of these pixels: R, G, B, W or . for black.
std::string letters(const FloatImage& image, const std::vector<std::pair<int, int>>& pixels) {
    std::string text;
    for (const auto& pixel : pixels) {
        const float* c =
            image.at(static_cast<std::size_t>(pixel.first), static_cast<std::size_t>(pixel.second));
        text +=
            std::string(".RG?B??W")
                .at((c[0] > 0.5f ? 1u : 0u) + (c[1] > 0.5f ? 2u : 0u) + (c[2] > 0.5f ? 4u : 0u));
    }
    return text;
}

std::string quadrants(const FloatImage& image) {
    return letters(image, {{4, 4}, {12, 4}, {4, 12}, {12, 12}});
}

Model with_texture(std::uint32_t width, const std::vector<Rgba>& texels) {
    Model model;
    model.base()["baseColorTexture"]["index"] = model.add_texture(make_png(width, texels));
    return model;
}

TEST_ON_EACH_BACKEND("a texture lies upright, by either UV set and under a transform") {
    Model model = with_texture(2, {kRed, kGreen, kBlue, kWhite});
    CHECK(quadrants(model.render(backend)) == "RGBW");

    model.primitive()["attributes"]["TEXCOORD_1"] =
        model.add_floats({1, 1, 0, 1, 1, 0, 0, 0}, "VEC2");
    model.base()["baseColorTexture"]["texCoord"] = 1;
    CHECK(quadrants(model.render(backend)) == "GRWB");

    nlohmann::json& transform =
        model.base()["baseColorTexture"]["extensions"]["KHR_texture_transform"];
    transform = R"({"texCoord": 0, "offset": [0.5, 0], "scale": [0.5, 1]})"_j;
    CHECK(quadrants(model.render(backend)) == "GGWW");
    // The specification turns the UVs anticlockwise, and so the picture clockwise.
    transform = R"({"texCoord": 0, "offset": [0, 1], "rotation": 1.5707963})"_j;
    CHECK(quadrants(model.render(backend)) == "BRWG");
}

TEST_ON_EACH_BACKEND("a texture repeats, clamps or mirrors, and is filtered as its sampler says") {
    Model model = with_texture(2, {kRed, kGreen});
    model.base()["baseColorTexture"]["extensions"]["KHR_texture_transform"] =
        R"({"scale": [4, 1], "offset": [-2, 0]})"_j;
    const auto across = [&](int mode) {
        model.json["samplers"][0]["wrapS"] = mode;
        return letters(model.render(backend),
                       {{0, 8}, {2, 8}, {4, 8}, {6, 8}, {8, 8}, {10, 8}, {12, 8}, {14, 8}});
    };
    CHECK(across(10497) == "RGRGRGRG");
    CHECK(across(33071) == "RRRRRGGG");
    CHECK(across(33648) == "RGGRRGGR");

    // Blending happens in linear light: 7/16 of the way at the centre of pixel 7.
    Model smooth = with_texture(2, {kRed, kGreen});
    smooth.json["samplers"][0]["magFilter"] = 9729;
    CHECK(color_at(smooth.render(backend), 7, 8) == near({9.0 / 16, 7.0 / 16, 0}, 0.005));
}

TEST_ON_EACH_BACKEND("colour textures are sRGB, others linear, and all multiply their factors") {
    Model model = with_texture(1, {{128, 128, 128, 128}});
    model.base()["baseColorFactor"] = {1, 0.5, 1, 1};
    model.primitive()["attributes"]["COLOR_0"] =
        model.add_floats({1, 1, 0.25, 1, 1, 0.25, 1, 1, 0.25, 1, 1, 0.25}, "VEC3");
    CHECK(mean_color(model.render(backend)) == near({kSrgb128, kSrgb128 / 2, kSrgb128 / 4}, 0.001));

    // Half of it is a metal mirror, which the sun misses; the rest is Lambert.
    Model mixed;
    mixed.make_matt();
    mixed.base() = {{"metallicRoughnessTexture",
                     {{"index", mixed.add_texture(make_png(1, {{255, 0, 128, 255}}))}}}};
    CHECK(mean_color(mixed.render(backend, {kSun})).x == near(127.0 / 255, 0.002));

    Model glowing;
    glowing.material() =
        R"({"emissiveFactor": [1, 0.5, 0], "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 8}}})"_j;
    glowing.material()["emissiveTexture"]["index"] =
        glowing.add_texture(make_png(1, {{128, 128, 128, 255}}));
    CHECK(mean_color(glowing.render(backend)) == near(Double3{8, 4, 0} * kSrgb128, 0.005));
    CHECK(mean_color(glowing.render(backend, {"scene.objects.model.emission=false"})) == grey(0));
}

TEST_ON_EACH_BACKEND("a WebP texture is preferred to its fallback") {
    Model model = with_texture(1, {kRed});
    std::uint8_t* bytes = nullptr;
    const std::size_t size = WebPEncodeLosslessRGBA(kGreen.data(), 1, 1, 4, &bytes);
    model.json["textures"][0]["extensions"]["EXT_texture_webp"]["source"] =
        model.add_texture({reinterpret_cast<const char*>(bytes), size});
    WebPFree(bytes);
    CHECK(mean_color(model.render(backend)) == Double3{0, 1, 0});
}

TEST_ON_EACH_BACKEND("OPAQUE ignores alpha, MASK cuts at its cutoff, and BLEND covers in part") {
    Model model =
        with_texture(4, {{255, 255, 255, 0}, {255, 255, 255, 102}, {255, 255, 255, 153}, kWhite});
    const auto alphas = [&](const char* mode) {
        model.material()["alphaMode"] = mode;
        const FloatImage image = model.render(backend);
        CHECK(image.at(6, 8)[0] == image.at(6, 8)[3]);
        return Double3{image.at(2, 8)[3], image.at(6, 8)[3], image.at(10, 8)[3]};
    };
    CHECK(alphas("OPAQUE") == Double3{1, 1, 1});
    CHECK(alphas("MASK") == Double3{0, 0, 1});
    CHECK(alphas("BLEND") == near({0, 0.4, 0.6}, 0.015));
    model.material()["alphaCutoff"] = 0.25;
    CHECK(alphas("MASK") == Double3{0, 1, 1});

    model.primitive()["attributes"]["COLOR_0"] =
        model.add_floats({1, 1, 1, 0.5, 1, 1, 1, 0.5, 1, 1, 1, 0.5, 1, 1, 1, 0.5}, "VEC4");
    CHECK(alphas("BLEND") == near({0, 0.2, 0.3}, 0.015));
    CHECK(alphas("OPAQUE") == Double3{1, 1, 1});
}

TEST_ON_EACH_BACKEND("a normal map tilts right and up, with or without tangents, mirrored or not") {
    const auto brightness = [&](const Model& model, const char* direction,
                                const char* change = "seed=0") {
        return mean_color(
                   model.render(backend,
                                {kSun, std::string("scene.lights.sun.direction=") + direction,
                                 change, "render.bounces=1"}))
            .x;
    };
    Model model;
    model.make_matt();
    model.material()["normalTexture"]["index"] =
        model.add_texture(make_png(1, {{128 + 38, 128 + 19, 247, 255}}));
    const Double3 tilted = normalize(Double3{38, 19, 119.5});
    const auto expected = [&](Double3 to_light) {
        return near(dot(tilted, normalize(to_light)), 0.003);
    };
    // Light from the side that the map turns away from is not dimmed by the bumps' own shadows.
    CHECK(brightness(model, "[1, 0, -1]") == expected({-1, 0, 1}));
    CHECK(brightness(model, "[0, 1, -1]") == expected({0, -1, 1}));
    CHECK(brightness(model, "[-1, 0, -1]", "scene.objects.model.scale=[-1, 1, 1]") ==
          expected({-1, 0, 1}));
    CHECK(brightness(model, "[0, 1, -1]", "scene.objects.model.scale=[-1, 1, 1]") ==
          expected({0, -1, 1}));

    Model mirrored_node = model;
    mirrored_node.json["nodes"][0]["scale"] = {-1, 1, 1};
    Model mirrored_uvs = model;
    mirrored_uvs.primitive()["attributes"]["TEXCOORD_0"] =
        mirrored_uvs.add_floats({1, 1, 0, 1, 1, 0, 0, 0}, "VEC2");
    Model supplied = model;
    supplied.primitive()["attributes"]["TANGENT"] =
        supplied.add_floats({-1, 0, 0, -1, -1, 0, 0, -1, -1, 0, 0, -1, -1, 0, 0, -1}, "VEC4");
    for (const Model& each : {mirrored_node, mirrored_uvs, supplied}) {
        CHECK(brightness(each, "[-1, 0, -1]") == expected({-1, 0, 1}));
        CHECK(brightness(each, "[0, 1, -1]") == expected({0, -1, 1}));
    }
    model.material()["normalTexture"]["scale"] = 0;
    CHECK(brightness(model, "[1, 0, -1]") == near(std::sqrt(0.5), 0.003));
}

TEST_ON_EACH_BACKEND(
    "a single-sided face shows its back unless culled, and a mirrored node keeps its front") {
    Model model;
    const auto coverage = [&](const char* rotation, const char* cull) {
        return model
            .render(backend, {std::string("scene.objects.model.rotation.0=") + rotation,
                              std::string("scene.objects.model.cull_back_faces=") + cull})
            .at(8, 8)[3];
    };
    CHECK(coverage("180", "false") == 1);
    CHECK(coverage("180", "true") == 0);
    model.json["nodes"][0]["scale"] = {-1, 1, 1};
    CHECK(coverage("0", "true") == 1);
    model.material()["doubleSided"] = true;
    CHECK(coverage("180", "true") == 1);
}

TEST_ON_EACH_BACKEND("coincident opposite faces each show their own side") {
    Model model;
    model.base()["baseColorFactor"] = {1, 0, 0, 1};
    model.json["materials"].push_back(model.material());
    model.json["materials"][1]["pbrMetallicRoughness"]["baseColorFactor"] = {0, 1, 0, 1};
    model.json["meshes"].push_back(model.json["meshes"][0]);
    model.json["meshes"][1]["primitives"][0]["material"] = 1;
    model.json["nodes"].push_back(R"({"mesh": 1, "rotation": [0, 1, 0, 0]})"_j);
    model.json["scenes"][0]["nodes"] = {0, 1};
    const auto seen = [&](const char* rotation) {
        return mean_color(
            model.render(backend, {"scene.objects.model.scale=3",
                                   std::string("scene.objects.model.rotation=") + rotation}));
    };
    CHECK(seen("[20, 30, 40]") == Double3{1, 0, 0});
    CHECK(seen("[200, 30, 40]") == Double3{0, 1, 0});
}

TEST_ON_EACH_BACKEND("specular-glossiness gives the picture of the same metal-rough material") {
    const std::vector<std::string> lit = {kSun, "scene.lights.sun.elevation=70",
                                          "scene.environment.color=0.3"};
    for (
        const auto& pair :
        {std::pair{
             R"({"baseColorFactor": [0.9, 0.6, 0.2, 1], "roughnessFactor": 0.4})"_j,
             R"({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [0.9, 0.6, 0.2], "glossinessFactor": 0.6})"_j},
         {R"({"baseColorFactor": [0.1, 0.5, 0.2, 1], "metallicFactor": 0, "roughnessFactor": 0.3})"_j,
          R"({"diffuseFactor": [0.1, 0.5, 0.2, 1], "specularFactor": [0.04, 0.04, 0.04], "glossinessFactor": 0.7})"_j}}) {
        Model newer;
        Model older;
        newer.material() = {{"pbrMetallicRoughness", pair.first}};
        older.material() = {{"extensions", {{"KHR_materials_pbrSpecularGlossiness", pair.second}}}};
        CHECK(mean_color(older.render(backend, lit)) ==
              near(mean_color(newer.render(backend, lit)), 0.002));
    }
}

TEST_ON_EACH_BACKEND("a file's lights keep their look when it is scaled, and can be switched off") {
    Model model;
    model.make_matt();
    model.json["nodes"].push_back(
        R"({"translation": [0, 0, 2], "extensions": {"KHR_lights_punctual": {"light": 0}}})"_j);
    model.json["scenes"][0]["nodes"] = {0, 1};
    const auto middle = [&](const char* light, const char* change = "seed=0") {
        model.json["extensions"]["KHR_lights_punctual"]["lights"][0] = nlohmann::json::parse(light);
        return mean_color(model.render(backend, {"scene.camera.ortho_width=0.01", change})) *
               std::numbers::pi;
    };
    const char* point = R"({"type": "point", "intensity": 8, "color": [1, 0.5, 0]})";
    CHECK(middle(point) == near({2, 1, 0}, 0.003));
    CHECK(middle(point, "scene.objects.model.scale=0.3") == near({2, 1, 0}, 0.003));
    CHECK(middle(point, "scene.objects.model.lights=false") == grey(0));
    CHECK(middle(R"({"type": "point", "intensity": 8, "range": 4})").x ==
          near(2 * (1 - 1.0 / 16), 0.003));
    CHECK(middle(R"({"type": "spot", "intensity": 8, "spot": {}})").x == near(2, 0.003));
    CHECK(middle(R"({"type": "directional", "intensity": 3})", "scene.objects.model.scale=0.3").x ==
          near(3, 0.003));
}

TEST_ON_EACH_BACKEND(
    "an override changes one property of a file's material and keeps its textures") {
    Model model = with_texture(2, {kRed, kGreen, kBlue, kWhite});
    const auto with = [&](const char* overrides) {
        return model.render(
            backend, {std::string("scene.objects.model.material_overrides=") + overrides, kSun});
    };
    const FloatImage matt = with(R"({"unlit": false, "metallic": 0, "specular": 0})");
    CHECK(quadrants(matt) == "RGBW");
    CHECK(color_at(with(R"({"base_color": {"factor": 0.25}})"), 4, 4) == Double3{0.25, 0, 0});
    CHECK(color_at(with(R"({"base_color": 0.25})"), 4, 4) == grey(0.25));
    CHECK(with(R"({"opacity": 0.5})").at(12, 4)[3] == near(0.5, 0.01));
    // Without its emission, an unlit material is lit like any other.
    CHECK(mean_color(model.render(backend, {"scene.objects.model.emission=false", kSun})) ==
          near(mean_color(matt), 1e-3));
    CHECK(mean_color(model.render(backend, {"scene.objects.model.emission=false"})) == grey(0));
}

}  // namespace
}  // namespace raymill::test
