#pragma once

#include <filesystem>
#include <optional>

#include "base/file.h"

namespace raymill {

enum class MeshFormat { gltf, obj, ply, stl };

constexpr const char* kMeshExtensions = ".gltf, .glb, .obj, .ply or .stl";

// By the extension, in either case.
inline std::optional<MeshFormat> mesh_format(const std::filesystem::path& file) {
    const std::string extension = lowercase_extension(file);
    if (extension == ".gltf" || extension == ".glb") return MeshFormat::gltf;
    if (extension == ".obj") return MeshFormat::obj;
    if (extension == ".ply") return MeshFormat::ply;
    if (extension == ".stl") return MeshFormat::stl;
    return std::nullopt;
}

}  // namespace raymill
