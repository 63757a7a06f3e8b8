#include "assets/asset.h"

#include <fstream>

#include "assets/assimp/import.h"
#include "assets/gltf/gltf.h"
#include "assets/obj/obj.h"
#include "assets/off/off.h"
#include "assets/ply/ply.h"
#include "assets/stl/stl.h"
#include "base/failed_download.h"
#include "model/mesh_formats.h"

namespace raymill {
namespace {

constexpr std::size_t kStartBytes = 1 << 16;

// Refuses a file by its first bytes and its size.
void check_header(MeshFormat format, std::string_view start, std::uint64_t size) {
    if (start.empty()) throw InputError("is empty");
    refuse_placeholder(start);
    if (count_trailing_zeros(start) == start.size()) throw zero_bytes_error();
    if (format == MeshFormat::ply) check_ply_header(start, size);
    if (format == MeshFormat::stl) check_stl_header(start, size);
    if (format == MeshFormat::off) check_off_header(start);
    if (format == MeshFormat::fbx || format == MeshFormat::dae) check_assimp_file_size(size);
}

// Reading gigabytes takes seconds, so a large file's header is checked first. Any failure to read
// is left for the reading of the whole file to report.
void check_header_if_large(MeshFormat format, const std::filesystem::path& path) {
    std::error_code failure;
    const std::uint64_t size = std::filesystem::file_size(path, failure);
    if (failure || size < std::uint64_t{64} << 20) return;
    std::string start(kStartBytes, 0);
    if (std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)))
        check_header(format, start, size);
}

Asset load_as(MeshFormat format, FileSet& files) {
    check_header_if_large(format, files.main());
    const std::string bytes = files.read_main();
    check_header(format, std::string_view(bytes).substr(0, kStartBytes), bytes.size());
    switch (format) {
        case MeshFormat::gltf:
            return load_gltf(bytes, files);
        case MeshFormat::obj:
            return load_obj(bytes, files);
        case MeshFormat::ply:
            return load_ply(bytes, files);
        case MeshFormat::stl:
            return load_stl(bytes);
        case MeshFormat::fbx:
        case MeshFormat::dae:
            return load_with_assimp(bytes, format, files);
        case MeshFormat::off:
            return load_off(bytes);
    }
    throw std::logic_error("a mesh format has no reader");
}

}  // namespace

void AssetContents::warn(const std::string& message, std::optional<Remedy> remedy) {
    constexpr std::size_t kMostWarnings = 100;  // each warning is repeated in every frame's record
    if (warnings.size() > kMostWarnings ||
        std::count(warnings.begin(), warnings.end(), message) > 0)
        return;
    if (remedy && warnings.size() < kMostWarnings)
        remedies.push_back({static_cast<std::uint32_t>(warnings.size()), *remedy});
    warnings.push_back(warnings.size() < kMostWarnings ? message : "further warnings are left out");
}

Asset Asset::of(Mesh mesh) {
    Asset asset;
    asset.materials.push_back(plain_material(!mesh.colors.empty()));
    asset.meshes.push_back(std::move(mesh));
    asset.placements.emplace_back();
    return asset;
}

std::uint64_t Asset::triangle_count() const {
    std::uint64_t count = 0;
    for (const Placement& placement : placements) count += meshes[placement.mesh].faces.size();
    return count;
}

MaterialSpec plain_material(bool vertex_colors) {
    MaterialSpec material;
    material.name = "default";
    material.vertex_colors = vertex_colors;
    if (vertex_colors) material.set(Property::base_color, 1);
    return material;
}

Asset load_asset(const std::filesystem::path& path, const LoadOptions& options) {
    const MeshFormatInfo* info = find_mesh_format(path);
    if (info == nullptr)
        throw InputError("is not a mesh file that raymill reads: " + kMeshExtensions);
    FileSet files(path, options);
    Asset asset = load_as(info->format, files);
    asset.hash = files.hash();
    asset.y_up = info->y_up.value_or(asset.y_up);
    asset.metres_per_unit = info->metres_per_unit;
    asset.v_runs_up = info->v_runs_up;
    if (!options.materials) {
        asset.materials = {plain_material(false)};
        for (Mesh& mesh : asset.meshes) mesh.materials.clear();
    }
    return asset;
}

}  // namespace raymill
