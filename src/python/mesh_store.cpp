#include "python/mesh_store.h"

#include <fmt/core.h>

#include <numeric>

#include "assets/bake.h"
#include "assets/parts.h"
#include "assets/shapes.h"
#include "assets/vertex_frames.h"
#include "job/schema/key_path.h"

namespace raymill {
namespace {

Mesh joined_meshes(Asset asset) {
    asset = bake_pose(std::move(asset));
    number_parts(asset);
    // Appending would lose the smoothing groups.
    if (asset.placements.size() == 1 && asset.placements[0].transform == Affine{})
        return std::move(asset.meshes[asset.placements[0].mesh]);
    Mesh all;
    for (const Placement& placement : asset.placements)
        append_with_parts(all, asset.meshes[placement.mesh], placement);
    return all;
}

// Returns false if none are given, or if they are the mesh's own, as floats.
bool moves_vertices(const std::vector<float>& given, const Mesh& mesh) {
    if (given.size() != 3 * mesh.positions.size()) return !given.empty();
    for (std::size_t i = 0; i < given.size(); ++i) {
        if (given[i] != static_cast<float>(mesh.positions[i / 3][i % 3])) return true;
    }
    return false;
}

// Lays a caller's arrays over an object's own mesh.
class MeshEditor {
  public:
    MeshEditor(const ObjectDescription& object, Mesh own)
        : object_(object), arrays_(*object.arrays), mesh_(std::move(own)) {}

    Mesh edited(bool v_runs_up) && {
        const bool has_moved = set_vertices();
        const bool has_new_faces = set_faces();
        if (!arrays_.uvs.empty()) set_uvs(v_runs_up);
        if (arrays_.color_count > 0) require_rows("vertex_colors", arrays_.color_count);
        mesh_.sources.resize(mesh_.positions.size());
        std::iota(mesh_.sources.begin(), mesh_.sources.end(), 0);
        if (has_moved || has_new_faces) {
            mesh_.tangents.clear();
            if (!std::exchange(mesh_.normals, {}).empty()) add_smooth_normals(mesh_);
        }
        return std::move(mesh_);
    }

  private:
    [[noreturn]] void fail(const char* key, const std::string& cause) const {
        throw InputError(to_dotted({"objects", object_.name, key}) + ": " + cause);
    }

    void require_rows(const char* key, std::size_t rows) const {
        if (rows == mesh_.positions.size()) return;
        fail(key, fmt::format("has {} rows, but the mesh has {} vertices", rows,
                              mesh_.positions.size()));
    }

    // Returns false if the vertices are the mesh's own. Its normals then stay.
    bool set_vertices() {
        const std::vector<float>& given = arrays_.vertices;
        if (given.empty()) {
            if (mesh_.positions.empty()) fail("faces", R"(needs "vertices" too)");
            return false;
        }
        if (arrays_.faces.empty()) require_rows("vertices", given.size() / 3);
        if (!moves_vertices(given, mesh_)) return false;
        if (given.size() / 3 != mesh_.positions.size())
            mesh_ = {.positions = std::vector<Double3>(given.size() / 3)};
        for (std::size_t i = 0; i < mesh_.positions.size(); ++i)
            mesh_.positions[i] = {given[3 * i], given[3 * i + 1], given[3 * i + 2]};
        return true;
    }

    // Faces keep their materials for as long as their number stays the same.
    bool set_faces() {
        if (arrays_.faces.empty()) return false;
        std::vector<Face> faces(arrays_.faces.size() / 3);
        for (std::size_t i = 0; i < arrays_.faces.size(); ++i) {
            const std::int32_t vertex = arrays_.faces[i];
            if (vertex < 0 || static_cast<std::size_t>(vertex) >= mesh_.positions.size()) {
                fail("faces", fmt::format("face {} has the index {}, but the vertices are 0 to {}",
                                          i / 3, vertex, mesh_.positions.size() - 1));
            }
            faces[i / 3][i % 3] = static_cast<std::uint32_t>(vertex);
        }
        if (faces == mesh_.faces) return false;
        if (faces.size() != mesh_.faces.size()) {
            mesh_.materials.clear();
            mesh_.smoothing_groups.clear();
            mesh_.parts.clear();
        }
        mesh_.faces = std::move(faces);
        return true;
    }

    // The second UV set stays, if the mesh has UVs.
    void set_uvs(bool v_runs_up) {
        require_rows("uvs", arrays_.uvs.size() / 2);
        const bool had_uvs = !mesh_.uvs.empty();
        mesh_.uvs.resize(mesh_.positions.size());
        for (std::size_t i = 0; i < mesh_.uvs.size(); ++i) {
            const float u = arrays_.uvs[2 * i];
            const float v = v_runs_up ? 1 - arrays_.uvs[2 * i + 1] : arrays_.uvs[2 * i + 1];
            Float4& own = mesh_.uvs[i];
            if (own[0] != u || own[1] != v) mesh_.tangents.clear();
            own = {u, v, had_uvs ? own[2] : u, had_uvs ? own[3] : v};
        }
    }

    const ObjectDescription& object_;
    const MeshArrays& arrays_;
    Mesh mesh_;
};

}  // namespace

bool is_white_under_colors(const MaterialSpec& material) {
    const MaterialSpec plain = plain_material(false);
    const MaterialSpec::Input& color = material[Property::base_color];
    return material.name == plain.name && !color.texture &&
           color.factor == plain[Property::base_color].factor;
}

void MeshStore::start_call() {
    sources_.start_call();
    built_.start_call();
    deforming_.start_call();
    topologies_.drop_expired();
}

// A loader process has already read the file without harm, so it is safe to read here.
const Mesh& MeshStore::source_of(const ObjectDescription& object, const SharedAsset& own) {
    return sources_.get({own, object.lacks_mesh}, [&] {
        if (!object.file) return object.lacks_mesh ? Mesh{} : make_shape(object.shape);
        return in_context(object.file->where, [&] {
            LoadOptions options = options_;
            options.materials = !object.material;
            Asset asset = load_asset(object.file->path, options);
            if (asset.hash != own->hash)
                throw InputError("has changed since it was loaded; open a new Renderer");
            return joined_meshes(std::move(asset));
        });
    });
}

PreparedAsset MeshStore::prepare(const RequestedObject& requested, const SharedAsset& own,
                                 bool deforms) {
    const ObjectDescription& object = *requested.description;
    Asset asset = Asset::of(MeshEditor(object, source_of(object, own)).edited(own->v_runs_up));
    static_cast<AssetContents&>(asset) = *own;
    if (asset.meshes[0].parts.empty() && asset.part_names.size() > 1) asset.part_names.clear();
    if (asset.part_names.empty()) asset.meshes[0].parts.clear();
    for (MaterialSpec& material : asset.materials) {
        if (object.arrays->color_count > 0 && is_white_under_colors(material))
            material.set(Property::base_color, 1);
    }
    return in_context(to_dotted({"objects", object.name}),
                      [&] { return prepare_asset(std::move(asset), requested.needs, deforms); });
}

// Returns null if the mesh cannot be refitted.
MeshStore::SharedAsset MeshStore::refitted(Deforming& deforming, const RequestedObject& requested,
                                           const SharedAsset& own) {
    const std::vector<float>& rows = requested.description->arrays->vertices;
    if (deforming.is_refused) return nullptr;
    if (SharedAsset asset = deforming.mesh ? deforming.mesh->with_vertices(rows, true) : nullptr)
        return asset;
    PreparedAsset asset = prepare(requested, own, true);
    deforming.is_refused = !DeformingMesh::can_deform(asset);
    if (deforming.is_refused) return nullptr;
    ++builds_;
    const DeformingMesh& mesh = deforming.mesh.emplace(std::move(asset));
    topologies_.add(mesh.mesh(), mesh.topology());
    return mesh.with_vertices(rows, false);
}

MeshStore::SharedAsset MeshStore::build(const RequestedObject& requested, const SharedAsset& own) {
    const ObjectDescription& object = *requested.description;
    const MeshArrays& arrays = *object.arrays;
    const Mesh& source = source_of(object, own);
    Deforming& deforming =
        deforming_.get({own, object.name, arrays.topology_hash}, [] { return Deforming{}; });
    return built_.get({own, object.lacks_mesh, refits_, arrays.hash}, [&] {
        SharedAsset asset = refits_ && moves_vertices(arrays.vertices, source)
                                ? refitted(deforming, requested, own)
                                : nullptr;
        if (asset) return asset;
        asset = std::make_shared<const PreparedAsset>(prepare(requested, own, false));
        ++builds_;
        return asset;
    });
}

std::shared_ptr<const MeshTopology> MeshStore::topology_of(
    const std::shared_ptr<const PreparedMesh>& mesh) {
    std::shared_ptr<const MeshTopology> topology = topologies_.find(mesh);
    if (!topology) topologies_.add(mesh, topology = std::make_shared<MeshTopology>(*mesh));
    return topology;
}

}  // namespace raymill
