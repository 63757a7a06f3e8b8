// The passes, and the files that a job wants of each frame. docs/passes.md explains each.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace raymill {

// In the order of the kernels' Quantity.
enum class Pass : std::size_t {
    color,
    albedo,
    roughness,
    metallic,
    normal_filtered,
    depth,
    distance,
    position,
    normal,
    uv,
    instance,
    category,
};

struct PassInfo {
    Pass pass;
    const char* name;
    std::uint8_t channels;
    int png_bits;  // 0 if it has no PNG form
    const char* meaning;

    bool is_filtered() const { return pass < Pass::depth; }
};

constexpr auto kPasses = std::to_array<PassInfo>({
    {Pass::color, "color", 4, 8, "Radiance and alpha"},
    {Pass::albedo, "albedo", 3, 8, "The first surface's base colour, filtered"},
    {Pass::roughness, "roughness", 1, 8, "The first surface's roughness, filtered"},
    {Pass::metallic, "metallic", 1, 8, "How metallic the first surface is, filtered"},
    {Pass::normal_filtered, "normal_filtered", 3, 8, "The world shading normal, filtered"},
    {Pass::depth, "depth", 1, 16, "z along the camera's axis"},
    {Pass::distance, "distance", 1, 16, "The length of the ray"},
    {Pass::position, "position", 3, 0, "The world point"},
    {Pass::normal, "normal", 3, 8, "The world shading normal"},
    {Pass::uv, "uv", 3, 0, "The texture coordinate"},
    {Pass::instance, "instance", 1, 16, "The object's id, from 1"},
    {Pass::category, "category", 1, 16, "The class id, from 1"},
});

inline const PassInfo& info_of(Pass pass) { return kPasses[static_cast<std::size_t>(pass)]; }

// One image of a frame: "depth", "color_4spp" or "color_denoised".
struct Layer {
    std::string name;
    Pass pass = Pass::color;
    std::uint32_t noisy_samples = 0;  // 0 for the frame's own samples
    bool denoised = false;
};

enum class FileFormat { exr, png };

// One file of a frame.
struct Output {
    std::string name;  // its layer's, or "passes" for a multi-channel EXR
    FileFormat format = FileFormat::exr;
    std::vector<Layer> layers;

    std::string extension() const { return format == FileFormat::exr ? "exr" : "png"; }
    std::string key() const { return name + '.' + extension(); }

    bool has_depth_scale() const {
        return format == FileFormat::png &&
               (layers[0].pass == Pass::depth || layers[0].pass == Pass::distance);
    }
};

}  // namespace raymill
