// The table of mesh file formats. To add a format, give it an enumerator and a row here, and a case
// in load_as(), in assets/asset.cpp.
#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"

namespace raymill {

enum class MeshFormat { gltf, obj, ply, stl, fbx, dae, off };

struct MeshFormatInfo {
    MeshFormat format;
    std::array<std::string_view, 2> extensions;  // in lower case; unused entries are empty
    std::optional<bool> y_up;                    // false if +Z is up; empty if each file says
    double metres_per_unit;                      // 0 if the format does not define a unit
    bool v_runs_up;  // true if the format puts v = 0 at the bottom of an image
};

constexpr auto kMeshFormats = std::to_array<MeshFormatInfo>({
    // format, extensions, y_up, metres_per_unit, v_runs_up
    {MeshFormat::gltf, {".gltf", ".glb"}, true, 1, false},
    {MeshFormat::obj, {".obj"}, true, 0, true},
    {MeshFormat::ply, {".ply"}, false, 0, true},
    {MeshFormat::stl, {".stl"}, false, 0, true},
    {MeshFormat::fbx, {".fbx"}, std::nullopt, 1, true},
    {MeshFormat::dae, {".dae"}, std::nullopt, 1, true},
    {MeshFormat::off, {".off"}, false, 0, true},
});

// Finds the row for a file's extension, in either letter case. Returns null if there is none.
inline const MeshFormatInfo* find_mesh_format(const std::filesystem::path& file) {
    const std::string extension = lowercase_extension(file);
    if (extension.empty()) return nullptr;
    for (const MeshFormatInfo& info : kMeshFormats) {
        if (std::count(info.extensions.begin(), info.extensions.end(), extension) > 0) return &info;
    }
    return nullptr;
}

inline std::optional<MeshFormat> mesh_format(const std::filesystem::path& file) {
    const MeshFormatInfo* info = find_mesh_format(file);
    return info != nullptr ? std::optional(info->format) : std::nullopt;
}

// Lists the extensions of all formats, in the order of the table.
inline std::vector<std::string> mesh_extensions() {
    std::vector<std::string> all;
    for (const MeshFormatInfo& info : kMeshFormats) {
        for (const std::string_view extension : info.extensions) {
            if (!extension.empty()) all.emplace_back(extension);
        }
    }
    return all;
}

// The extensions as a phrase for messages, such as ".gltf, .glb or .obj".
inline const std::string kMeshExtensions = [] {
    const std::vector<std::string> all = mesh_extensions();
    std::string phrase = all[0];
    for (std::size_t i = 1; i < all.size(); ++i)
        phrase.append(i + 1 < all.size() ? ", " : " or ").append(all[i]);
    return phrase;
}();

}  // namespace raymill
