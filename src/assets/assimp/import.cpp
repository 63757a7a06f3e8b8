#include "assets/assimp/import.h"

#include <span>

#include "assets/assimp/animations.h"
#include "assets/assimp/library.h"
#include "assets/assimp/materials.h"
#include "assets/assimp/skins.h"
#include "assets/polygon.h"
#include "base/failed_download.h"
#include "base/text.h"

namespace raymill {
namespace assimp {
namespace {

// Returns the transform from an FBX file's coordinates to metres with +Y up and +Z to the front.
Affine fbx_to_y_up(const aiMetadata& settings) {
    Matrix4 rows{};
    constexpr std::array kAxes = {"CoordAxis", "UpAxis", "FrontAxis"};
    for (std::size_t row = 0; row < kAxes.size(); ++row) {
        std::int32_t axis = -1;
        std::int32_t sign = 1;
        settings.Get(kAxes[row], axis);
        settings.Get(std::string(kAxes[row]) + "Sign", sign);
        if (axis >= 0 && axis < 3) rows[row][static_cast<std::size_t>(axis)] = sign < 0 ? -1 : 1;
    }
    float centimetres = 1;
    settings.Get("UnitScaleFactor", centimetres);
    const double metres = centimetres / 100.0;
    return scaling({metres, metres, metres}) * Affine::from_rows(rows);
}

// Assimp reads no UTF-16, and refuses a colour or a number that has blanks after its opening tag.
std::string normalized_xml(std::string_view bytes) {
    std::string text = from_utf16(bytes);
    if (text.empty()) text = bytes;
    const auto is_blank_after_tag = [](char kept, char next) {
        return kept == '>' && (next == ' ' || next == '\t' || next == '\r' || next == '\n');
    };
    std::size_t size = 0;
    for (const char next : text) {
        if (size == 0 || !is_blank_after_tag(text[size - 1], next)) text[size++] = next;
    }
    text.resize(size);
    return text;
}

// Assimp's errors do not show that a short file is something else, such as a server's reply.
ImportedScene import_or_quote(std::string_view bytes, MeshFormat format) {
    constexpr std::size_t kLongestReply = 1024;
    try {
        return import_scene(bytes, format);
    } catch (const InputError& error) {
        if (bytes.size() > kLongestReply || bytes.find("FBX") != std::string_view::npos ||
            bytes.find("COLLADA") != std::string_view::npos)
            throw;
        throw InputError(error.what() + ("; the file starts with " + excerpt(trim(bytes))));
    }
}

Mesh convert_mesh(const aiMesh& source, const std::array<unsigned, 2>& uv_sets) {
    Mesh mesh;
    const auto uvs_of = [&](unsigned set) {
        return source.mTextureCoords[source.HasTextureCoords(set) ? set : 0];
    };
    const aiVector3D* first = uvs_of(uv_sets[0]);
    const aiVector3D* second = uvs_of(uv_sets[1]);
    for (unsigned i = 0; i < source.mNumVertices; ++i) {
        mesh.positions.push_back(to_double3(source.mVertices[i]));
        if (source.HasNormals()) mesh.normals.push_back(to_double3(source.mNormals[i]));
        if (first != nullptr && second != nullptr)
            mesh.uvs.push_back({first[i].x, 1 - first[i].y, second[i].x, 1 - second[i].y});
        if (const aiColor4D* colors = source.mColors[0])
            mesh.colors.push_back(linear_color({colors[i].r, colors[i].g, colors[i].b}));
    }
    for (const aiFace& face : std::span(source.mFaces, source.mNumFaces)) {
        const std::span<const std::uint32_t> corners(face.mIndices, face.mNumIndices);
        if (corners.size() < 3) continue;
        if (std::ranges::max(corners) >= source.mNumVertices)
            throw InputError("has a face with a vertex that does not exist");
        add_polygon(mesh, corners);
    }
    return mesh;
}

bool has_polygons(const aiMesh& mesh) {
    return mesh.HasPositions() &&
           std::any_of(mesh.mFaces, mesh.mFaces + mesh.mNumFaces,
                       [](const aiFace& face) { return face.mNumIndices >= 3; });
}

class SceneConverter {
  public:
    SceneConverter(const ImportedScene& imported, MeshFormat format, FileSet& files)
        : imported_(imported),
          scene_(*imported.scene),
          format_(format),
          files_(files),
          materials_(scene_, format, files, asset_) {}

    Asset convert() {
        for (const std::string& loss : imported_.losses)
            files_.report_loss("a part of the file cannot be read: " + loss, asset_);
        const std::vector<const aiNode*> nodes = add_nodes();
        set_axes_and_unit();
        SkinConverter skins(asset_);
        for (std::uint32_t node = 0; node < nodes.size(); ++node) {
            for (const unsigned mesh : std::span(nodes[node]->mMeshes, nodes[node]->mNumMeshes))
                place_mesh(mesh, node, skins);
        }
        files_.read_materials([&] { materials_.finish(); });
        if (files_.options().animations) {
            add_animations(scene_, asset_);
        } else {
            asset_.unread_animations = scene_.mNumAnimations;
        }
        add_warnings();
        return std::move(asset_);
    }

  private:
    // Returns the source of each of the asset's nodes. Parents come before their children.
    std::vector<const aiNode*> add_nodes() {
        std::vector<const aiNode*> sources = {scene_.mRootNode};
        asset_.nodes.emplace_back();
        for (std::uint32_t i = 0; i < sources.size(); ++i) {
            const aiNode& source = *sources[i];
            asset_.nodes[i].name = to_string(source.mName);
            asset_.part_names.push_back(source.mName.length > 0 ? asset_.nodes[i].name
                                                                : "node_" + std::to_string(i));
            asset_.nodes[i].matrix = to_affine(source.mTransformation);
            for (const aiNode* child : std::span(source.mChildren, source.mNumChildren)) {
                sources.push_back(child);
                asset_.nodes.push_back({.parent = i});
            }
        }
        return sources;
    }

    // For a DAE file, Assimp has put the transform to metres with +Y up into the root node.
    void set_axes_and_unit() {
        const Affine to_y_up = format_ == MeshFormat::fbx && scene_.mMetaData != nullptr
                                   ? fbx_to_y_up(*scene_.mMetaData)
                                   : asset_.nodes[0].node_to_parent();
        if (!to_y_up.is_invertible()) throw InputError("states a unit or axes that are not valid");
        asset_.y_up = !(to_y_up.z.y > 0);
        asset_.nodes[0].matrix = asset_.y_up ? to_y_up : euler_rotation({90, 0, 0}) * to_y_up;
    }

    // Nodes share a mesh, unless it has a skin, or blend shapes that may be animated.
    void place_mesh(unsigned index, std::uint32_t node, SkinConverter& skins) {
        if (index >= scene_.mNumMeshes) throw InputError("has a node whose mesh does not exist");
        const aiMesh& source = *scene_.mMeshes[index];
        if (!meshes_.contains(index) && !has_polygons(source)) {
            ++skipped_;
            return;
        }
        check_count(asset_.placements.size() + 1, kMaxPlacements, "placed meshes");
        const bool morphs = files_.options().animations && source.mNumAnimMeshes > 0;
        if (source.HasBones() || morphs || !meshes_.contains(index))
            meshes_[index] = add_mesh(source);
        if (source.HasBones()) skins.add(source, meshes_[index], node);
        if (morphs) add_blend_shapes(source, meshes_[index], node, asset_);
        asset_.placements.push_back(
            {meshes_[index], {}, source.HasBones() ? std::nullopt : std::optional(node), node});
    }

    std::uint32_t add_mesh(const aiMesh& source) {
        check_count(vertices_ += source.mNumVertices, kMaxVertices, "vertices");
        MaterialConverter::Converted material;
        files_.read_materials([&] { material = materials_.convert(source); });
        Mesh mesh = convert_mesh(source, material.uv_sets);
        check_count(triangles_ += mesh.faces.size(), kMaxTriangles, "triangles");
        mesh.materials.assign(mesh.faces.size(), material.index);
        asset_.meshes.push_back(std::move(mesh));
        return static_cast<std::uint32_t>(asset_.meshes.size() - 1);
    }

    void add_warnings() {
        if (skipped_ > 0)
            asset_.warn("skipped " + count_of(skipped_, "part") + " of points or lines");
        if (scene_.mNumLights > 0) {
            asset_.warn(
                "left out " + count_of(scene_.mNumLights, "light") +
                ", because FBX and DAE give lights no unit; add lights to the scene instead");
        }
        const auto is_own = [](const MaterialSpec& material) { return material.name != "default"; };
        if (imported_.has_unbound_faces && std::ranges::any_of(asset_.materials, is_own)) {
            asset_.warn(
                "some faces name no material, and were given another of the file's; if they look "
                "wrong, give them a material and export the file again");
        }
    }

    const ImportedScene& imported_;
    const aiScene& scene_;
    MeshFormat format_;
    const FileSet& files_;
    Asset asset_;
    MaterialConverter materials_;
    std::map<unsigned, std::uint32_t> meshes_;  // gives the asset's index for the scene's
    std::uint64_t vertices_ = 0;
    std::uint64_t triangles_ = 0;
    std::uint64_t skipped_ = 0;
};

}  // namespace
}  // namespace assimp

void check_assimp_file_size(std::uint64_t file_size) {
    check_count(file_size, std::numeric_limits<unsigned>::max(), "bytes");
}

Asset load_with_assimp(std::string_view bytes, MeshFormat format, FileSet& files) {
    // Binary FBX ends in a signature, and UTF-16 text ends in one zero byte at most.
    if (count_trailing_zeros(bytes) >= 16) throw zero_bytes_error();
    const std::string xml = format == MeshFormat::dae ? assimp::normalized_xml(bytes) : "";
    if (format == MeshFormat::dae) bytes = xml;
    check_assimp_file_size(bytes.size());
    const assimp::ImportedScene imported = assimp::import_or_quote(bytes, format);
    if (imported.scene->mRootNode == nullptr) throw InputError("has no triangles to render");
    return assimp::SceneConverter(imported, format, files).convert();
}

}  // namespace raymill
