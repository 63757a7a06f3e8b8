// Scenes, cameras and render settings as typed values. docs/scenes.md explains each field.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/affine.h"

namespace raymill {

struct InputFile {
    std::filesystem::path path;  // to open
    std::string name;            // as the job writes it
    std::string key;             // of the job's value: "scene.environment.file"
    std::string where;           // to start an error message with
};

struct MaterialDescription {
    Double3 base_color;
    Double3 emission;
    double metallic = 0;
    double roughness = 0;
    double specular = 0;
    double ior = 1;
    double transmission = 0;
    bool thin = false;
    bool double_sided = false;
};

enum class Shape { rectangle, cube, sphere };

struct ObjectDescription {
    std::string name;
    std::string where;
    std::optional<std::string> category;
    std::optional<InputFile> file;
    Shape shape = Shape::rectangle;  // if there is no file
    MaterialDescription material;
    std::optional<bool> smooth;
    bool y_up = false;
    bool normalize = false;
    Affine placement;  // scale, rotation and position
};

struct LightDescription {
    Double3 position;
    Double3 intensity;  // per steradian, colour included
};

struct EnvironmentDescription {
    std::optional<InputFile> file;
    Double3 color;  // strength included; multiplies the map
    double rotation_degrees = 0;
    bool visible = true;
};

struct SceneDescription {
    std::vector<ObjectDescription> objects;  // in the byte order of their names
    std::vector<LightDescription> lights;
    EnvironmentDescription environment;
};

// The entries of K, in pixels.
struct Lens {
    double fx = 1, fy = 1, cx = 0, cy = 0, skew = 0;
};

struct CameraDescription {
    Affine camera_to_world;  // OpenCV axes: x right, y down, z forward
    Lens lens;
};

struct RenderSettings {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint32_t samples = 0;
    std::uint32_t bounces = 0;
    std::optional<double> clamp;
};

}  // namespace raymill
