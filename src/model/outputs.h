// The passes, and the files that a job wants of each frame. docs/passes.md explains each.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "kernels/film/passes.h"

namespace raymill {

// One image of a frame: "depth", "color_4spp" or "color_denoised".
struct Layer {
    std::string name;
    PassType pass = PassType::color;
    std::uint32_t noisy_samples = 0;  // 0 for the frame's own samples
    bool denoised = false;
};

enum class FileFormat { exr, png, jpg, json, npy };
inline constexpr std::array kFileExtensions = {"exr", "png", "jpg", "json", "npy"};

// The amodal masks are a JSON file and the tracks a NumPy file. Neither has layers.
inline constexpr const char* kAmodalOutput = "amodal";
inline constexpr const char* kTracksOutput = "tracks";

// One file of a frame.
struct Output {
    std::string name;  // its layer's, "passes" for a multi-channel EXR, or one of the two above
    FileFormat format = FileFormat::exr;
    std::vector<Layer> layers;

    std::string extension() const { return kFileExtensions[static_cast<std::size_t>(format)]; }
    std::string key() const { return name + '.' + extension(); }

    bool has_depth_scale() const {
        return format == FileFormat::png && info_of(layers[0].pass).png == PngEncoding::length;
    }
};

inline bool has_pass(const std::vector<Output>& outputs, PassType pass) {
    return std::ranges::any_of(outputs, [&](const Output& output) {
        return std::ranges::count(output.layers, pass, &Layer::pass) > 0;
    });
}

inline bool has_amodal_masks(const std::vector<Output>& outputs) {
    return std::ranges::count(outputs, kAmodalOutput, &Output::name) > 0;
}

inline bool has_tracks(const std::vector<Output>& outputs) {
    return std::ranges::count(outputs, kTracksOutput, &Output::name) > 0;
}

}  // namespace raymill
