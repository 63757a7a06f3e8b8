#include "assets/gltf/gltf.h"

#include <set>

#include "assets/gltf/nodes.h"
#include "assets/gltf/primitive.h"
#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace gltf {
namespace {

// Extensions that leave the geometry as the core specification gives it.
bool is_supported(const std::string& extension) {
    return extension == "KHR_mesh_quantization" || extension == "KHR_lights_punctual" ||
           extension.starts_with("KHR_materials_") ||
           extension.find("_texture_") != std::string::npos;
}

class Loader {
  public:
    Loader(std::string_view bytes, FileSet& files) : document_(bytes, files) {}

    Asset load() {
        check_extensions();
        const NodeTree tree = read_nodes(document_);
        for (const std::uint32_t index : tree.shown) {
            const Value reference = document_["nodes"].at(index)["mesh"];
            if (!reference) continue;
            for (const std::uint32_t mesh : meshes_for(reference)) {
                asset_.placements.push_back({mesh, tree.node_to_file[index]});
            }
            check_count(asset_.placements.size(), kMaxPlacements, "placed primitives");
        }
        if (skipped_ > 0) {
            asset_.warnings.push_back("skipped " + count_of(skipped_, "primitive") +
                                      " of points or lines");
        }
        return std::move(asset_);
    }

  private:
    void check_extensions() {
        for (const Value& name : document_["extensionsRequired"].items()) {
            if (!is_supported(name.text())) {
                throw InputError("requires the unsupported extension " + name.text());
            }
        }
        for (const Value& name : document_["extensionsUsed"].items()) {
            if (!is_supported(name.text())) {
                asset_.warnings.push_back("ignored the extension " + name.text());
            }
        }
    }

    // The asset's meshes for one glTF mesh: one for each primitive, read once.
    const std::vector<std::uint32_t>& meshes_for(const Value& reference) {
        const auto [entry, is_new] = meshes_.try_emplace(reference.index_in(document_["meshes"]));
        if (!is_new) return entry->second;
        for (const Value& primitive : document_.follow(reference, "meshes")["primitives"].items()) {
            std::optional<Mesh> mesh = read_primitive(document_, primitive);
            if (!mesh) {
                ++skipped_;
                continue;
            }
            check_count(triangles_ += mesh->faces.size(), kMaxTriangles, "triangles");
            check_count(vertices_ += mesh->positions.size(), kMaxVertices, "vertices");
            entry->second.push_back(static_cast<std::uint32_t>(asset_.meshes.size()));
            asset_.meshes.push_back(std::move(*mesh));
        }
        return entry->second;
    }

    Document document_;
    Asset asset_;
    std::map<std::uint32_t, std::vector<std::uint32_t>> meshes_;
    std::uint64_t triangles_ = 0;
    std::uint64_t vertices_ = 0;
    std::uint64_t skipped_ = 0;
};

}  // namespace
}  // namespace gltf

Asset load_gltf(std::string_view bytes, FileSet& files) {
    return gltf::Loader(bytes, files).load();
}

}  // namespace raymill
