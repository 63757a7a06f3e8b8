#pragma once

#include <nlohmann/json.hpp>

#include "support/render.h"

namespace raymill::test {

// Returns a GLB file that holds these two chunks.
std::string make_glb(std::string json, std::string binary);

using Rgba = std::array<std::uint8_t, 4>;

// Returns a PNG file of these texels, which run row by row from the top.
std::string make_png(std::uint32_t width, const std::vector<Rgba>& texels);

// A glTF file that a test can alter. It starts as the square [-1, 1]^2 facing +Z, with normals and
// UVs, in a white, unlit material.
class Model {
  public:
    Model();

    // Each of these returns the new entry's index.
    int add_view(const std::string& bytes);
    int add_floats(const std::vector<float>& values, const char* type);
    int add_texture(const std::string& image_file);

    nlohmann::json& primitive() { return json["meshes"][0]["primitives"][0]; }
    nlohmann::json& material() { return json["materials"][0]; }
    nlohmann::json& base() { return material()["pbrMetallicRoughness"]; }

    // Turns the material into white Lambert.
    void make_matt();

    std::string glb() const { return make_glb(json.dump(), binary_); }

    Asset load(const LoadOptions& options = {}) const;

    // Renders the square so that it fills 16 x 16 pixels of an orthographic view from +Z, before a
    // hidden black sky. The object is "scene.objects.model".
    FloatImage render(Backend backend, const std::vector<std::string>& overrides = {}) const;

    nlohmann::json json;

  private:
    std::string binary_;
};

inline nlohmann::json operator""_j(const char* text, std::size_t /*size*/) {
    return nlohmann::json::parse(text);
}

}  // namespace raymill::test
