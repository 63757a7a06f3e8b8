#include "assets/gltf/gltf.h"

#include <numbers>
#include <set>

#include "assets/gltf/accessor.h"
#include "assets/gltf/materials.h"
#include "assets/gltf/nodes.h"
#include "assets/gltf/primitive.h"
#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace gltf {
namespace {

bool is_supported(const std::string& extension) {
    static const std::set<std::string> supported = {"EXT_mesh_gpu_instancing",
                                                    "EXT_meshopt_compression",
                                                    "EXT_texture_webp",
                                                    "KHR_draco_mesh_compression",
                                                    "KHR_lights_punctual",
                                                    "KHR_materials_clearcoat",
                                                    "KHR_materials_emissive_strength",
                                                    "KHR_materials_ior",
                                                    "KHR_materials_pbrSpecularGlossiness",
                                                    "KHR_materials_sheen",
                                                    "KHR_materials_specular",
                                                    "KHR_materials_transmission",
                                                    "KHR_materials_unlit",
                                                    "KHR_materials_volume",
                                                    "KHR_mesh_quantization",
                                                    "KHR_texture_transform"};
    return supported.contains(extension);
}

// Candela and lux are taken as they stand, like emission's nits, so that their ratios hold.
LightSpec read_light(const Value& light, const Affine& node_to_file) {
    const std::string type = light["type"].text();
    if (type != "point" && type != "spot" && type != "directional")
        light["type"].fail(excerpt(type) + " is no such type");
    const auto color = light["color"].numbers_or<3>({1, 1, 1});
    const auto amount = [&](double channel) {
        return std::clamp(channel * light["intensity"].number_or(1), 0.0, 1e12);
    };
    LightSpec spec{type == "point"
                       ? LightSpec::Type::point
                       : (type == "spot" ? LightSpec::Type::spot : LightSpec::Type::sun),
                   node_to_file * scaling({1, -1, -1}),
                   {amount(color[0]), amount(color[1]), amount(color[2])}};
    spec.range = std::max(light["range"].number_or(0), 0.0);
    if (type == "spot") {
        spec.inner_radians = light["spot"]["innerConeAngle"].number_or(0);
        spec.outer_radians = light["spot"]["outerConeAngle"].number_or(std::numbers::pi / 4);
    }
    return spec;
}

class Loader {
  public:
    Loader(std::string_view bytes, FileSet& files)
        : document_(bytes, files),
          with_materials_(files.options().materials),
          materials_(document_, files, asset_) {}

    Asset load() {
        check_extensions();
        tree_ = read_nodes(document_);
        for (const std::uint32_t index : tree_.shown) {
            const Value node = document_["nodes"].at(index);
            if (node["mesh"]) place_mesh(node, tree_.node_to_file[index]);
            if (const Value light = node.extension("KHR_lights_punctual")["light"]) {
                const Value lights = document_["extensions"]["KHR_lights_punctual"]["lights"];
                asset_.lights.push_back(
                    read_light(lights.at(light.index_in(lights)), tree_.node_to_file[index]));
            }
        }
        if (skipped_ > 0)
            asset_.warn("skipped " + count_of(skipped_, "primitive") +
                        " of points, lines or no positions");
        materials_.finish();
        return std::move(asset_);
    }

  private:
    void check_extensions() {
        for (const Value& name : document_["extensionsRequired"].items()) {
            if (!is_supported(name.text()))
                throw InputError("requires the unsupported extension " + excerpt(name.text()));
        }
        for (const Value& name : document_["extensionsUsed"].items()) {
            if (!is_supported(name.text()))
                asset_.warn("ignored the extension " + excerpt(name.text()));
        }
    }

    void place_mesh(const Value& node, const Affine& node_to_file) {
        const std::vector<Affine> instances = read_instances(node);
        for (const Value& primitive :
             document_.follow(node["mesh"], "meshes")["primitives"].items()) {
            // A skin's joints place its vertices, and the node's own transform is ignored.
            const bool skinned = node["skin"] && primitive["attributes"]["JOINTS_0"];
            const std::optional<std::uint32_t> mesh = mesh_for(node, primitive, skinned);
            if (!mesh) continue;
            check_count(asset_.placements.size() + instances.size(), kMaxPlacements,
                        "placed primitives");
            for (const Affine& instance : instances) {
                asset_.placements.push_back({*mesh, skinned ? instance : node_to_file * instance});
            }
        }
    }

    std::vector<Affine> read_instances(const Value& node) {
        const Value attributes = node.extension("EXT_mesh_gpu_instancing")["attributes"];
        std::optional<std::size_t> count;
        const auto read = [&](const char* name, std::size_t columns) -> std::optional<Table> {
            if (!attributes[name]) return std::nullopt;
            Table table = read_accessor(document_, attributes[name], columns);
            if (count.value_or(table.rows()) != table.rows())
                attributes.fail("its accessors differ in count");
            count = table.rows();
            return table;
        };
        const auto translations = read("TRANSLATION", 3);
        const auto rotations = read("ROTATION", 4);
        const auto scales = read("SCALE", 3);
        check_count(count.value_or(1), kMaxPlacements, "instances");
        std::vector<Affine> instances(count.value_or(1));
        for (std::size_t i = 0; i < instances.size(); ++i) {
            std::array<double, 4> rotation = {0, 0, 0, 1};
            if (rotations) std::copy_n(rotations->row(i), 4, rotation.begin());
            instances[i] = compose(translations ? translations->vector(i) : Double3{}, rotation,
                                   scales ? scales->vector(i) : Double3{1, 1, 1});
        }
        return instances;
    }

    Deformation read_deformation(const Value& node, bool skinned) {
        Deformation deformation;
        const Value weights =
            node["weights"] ? node["weights"] : document_.follow(node["mesh"], "meshes")["weights"];
        for (const Value& weight : weights.items())
            deformation.morph_weights.push_back(weight.number());
        if (!skinned) return deformation;

        const Value skin = document_.follow(node["skin"], "skins");
        for (const Value& joint : skin["joints"].items()) {
            deformation.joints.push_back(tree_.node_to_file[joint.index_in(document_["nodes"])]);
        }
        if (const Value reference = skin["inverseBindMatrices"]) {
            const Table inverses = read_accessor(document_, reference, 16);
            if (inverses.rows() < deformation.joints.size())
                reference.fail("has fewer matrices than joints");
            for (std::size_t i = 0; i < deformation.joints.size(); ++i) {
                deformation.joints[i] = deformation.joints[i] * from_columns(inverses.row(i));
            }
        }
        return deformation;
    }

    // A primitive is read once, unless a node gives it a shape of its own.
    std::optional<std::uint32_t> mesh_for(const Value& node, const Value& primitive, bool skinned) {
        const auto [entry, is_new] =
            meshes_.try_emplace(primitive.path() + (skinned || node["weights"] ? node.path() : ""));
        if (!is_new) return entry->second;
        std::optional<Mesh> mesh =
            read_primitive(document_, primitive, read_deformation(node, skinned));
        if (!mesh) {
            ++skipped_;
            return std::nullopt;
        }
        check_count(triangles_ += mesh->faces.size(), kMaxTriangles, "triangles");
        check_count(vertices_ += mesh->positions.size(), kMaxVertices, "vertices");
        if (with_materials_) materials_.assign(primitive, *mesh);
        entry->second = static_cast<std::uint32_t>(asset_.meshes.size());
        asset_.meshes.push_back(std::move(*mesh));
        return entry->second;
    }

    Document document_;
    bool with_materials_;
    Asset asset_;
    MaterialReader materials_;
    NodeTree tree_;
    std::map<std::string, std::optional<std::uint32_t>> meshes_;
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
