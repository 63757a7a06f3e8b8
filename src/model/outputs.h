// The passes, and the files that a job wants of each frame. docs/passes.md explains each.
#pragma once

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

enum class FileFormat { exr, png };

// One file of a frame.
struct Output {
    std::string name;  // its layer's, or "passes" for a multi-channel EXR
    FileFormat format = FileFormat::exr;
    std::vector<Layer> layers;

    std::string extension() const { return format == FileFormat::exr ? "exr" : "png"; }
    std::string key() const { return name + '.' + extension(); }

    bool has_depth_scale() const {
        return format == FileFormat::png && info_of(layers[0].pass).png == PngEncoding::length;
    }
};

}  // namespace raymill
