// A scene as typed values. docs/scenes.md explains each field.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "model/light.h"
#include "model/material.h"

namespace raymill {

struct InputFile {
    enum class Use {
        fixed,      // the job itself names it
        recurring,  // a parameter does, and may again
        passing,    // all of its frames are rendered together
    };

    std::filesystem::path path;  // to open
    std::string name;            // as the job writes it
    std::string key;             // of the job's value: "scene.environment.file"
    std::string where;           // to start an error message with
    Use use = Use::fixed;
};

using MaterialEdit = std::function<void(MaterialSpec&)>;

enum class Shape { rectangle, cube, sphere };

struct ObjectDescription {
    std::uint32_t id = 0;
    std::string name;
    std::string where;
    std::optional<std::string> category;
    std::uint32_t category_id = 0;
    std::optional<InputFile> file;
    Shape shape = Shape::rectangle;        // if there is no file
    std::optional<MaterialSpec> material;  // replaces those of the file
    std::vector<MaterialEdit> material_overrides;
    bool file_lights = true;
    bool file_emission = true;
    bool shadow_catcher = false;
    bool cull_back_faces = false;
    std::optional<bool> smooth;
    std::optional<bool> y_up;  // by default, as the file's format has it
    bool normalize = false;
    Affine placement;  // scale, rotation and position
};

struct EnvironmentDescription {
    std::optional<InputFile> file;
    Double3 color;  // strength included; multiplies the map
    double rotation_degrees = 0;
    bool visible = true;
};

struct SceneDescription {
    std::vector<ObjectDescription> objects;  // those enabled, in the order of their ids
    std::vector<LightSpec> lights;
    std::vector<InputFile> textures;  // the images of its own materials
    EnvironmentDescription environment;
};

}  // namespace raymill
