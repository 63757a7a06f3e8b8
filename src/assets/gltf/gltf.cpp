#include "assets/gltf/gltf.h"

#include <numbers>
#include <set>

#include "assets/gltf/accessor.h"
#include "assets/gltf/animations.h"
#include "assets/gltf/materials.h"
#include "assets/gltf/nodes.h"
#include "assets/gltf/primitive.h"
#include "assets/gltf/zero_tail.h"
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
LightSpec read_light(const Value& light) {
    const std::string type = light["type"].text();
    if (type != "point" && type != "spot" && type != "directional")
        light["type"].fail(excerpt(type) + " is not a type of light");
    const auto color = light["color"].numbers_or<3>({1, 1, 1});
    const auto amount = [&](double channel) {
        return std::clamp(channel * light["intensity"].number_or(1), 0.0, 1e12);
    };
    LightSpec spec{type == "point"
                       ? LightSpec::Type::point
                       : (type == "spot" ? LightSpec::Type::spot : LightSpec::Type::sun),
                   scaling({1, -1, -1}),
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
        : document_(bytes, files), files_(files), materials_(document_, files, asset_) {}

    Asset load() {
        check_extensions();
        NodeTree tree = read_nodes(document_);
        asset_.nodes = std::move(tree.nodes);
        if (files_.options().animations) {
            add_animations();
        } else {
            count_animations();
        }
        for (const std::uint32_t index : tree.shown) {
            const Value node = document_["nodes"].at(index);
            if (node["mesh"]) place_mesh(node, index);
            if (const Value light = node.extension("KHR_lights_punctual")["light"]) {
                const Value lights = document_["extensions"]["KHR_lights_punctual"]["lights"];
                asset_.lights.push_back(read_light(lights.at(light.index_in(lights))));
                asset_.light_nodes.push_back(index);
            }
        }
        if (skipped_ > 0)
            asset_.warn("skipped " + count_of(skipped_, "primitive") +
                        " of points, lines or no positions");
        files_.read_materials([&] { materials_.finish(); });
        return std::move(asset_);
    }

  private:
    // The geometry does not depend on a material's extension, so it can be shown without one.
    void check_extensions() {
        std::set<std::string> required;
        for (const Value& entry : document_["extensionsRequired"].items()) {
            const std::string name = entry.text();
            if (is_supported(name)) continue;
            const std::string fault = "requires the unsupported extension " + excerpt(name);
            if (!name.starts_with("KHR_materials_")) throw InputError(fault);
            required.insert(name);
            files_.read_materials([&] {
                if (files_.options().strict) throw InputError(fault);
                asset_.warn(fault + ", and is rendered without it; --strict refuses such files");
            });
        }
        for (const Value& name : document_["extensionsUsed"].items()) {
            if (!is_supported(name.text()) && !required.contains(name.text()))
                asset_.warn("ignored the extension " + excerpt(name.text()));
        }
    }

    void count_animations() {
        try {
            asset_.unread_animations = document_["animations"].size();
        } catch (const InputError& error) {
            asset_.warn(std::string("ignored the animations: ") + error.what());
        }
    }

    void add_animations() {
        read_animations(document_, asset_);
        for (const AssetAnimation& animation : asset_.animations) {
            for (const AnimationChannel& channel : animation.channels) {
                if (channel.path == AnimationChannel::Path::morph_weights)
                    nodes_with_animated_weights_.insert(channel.node);
            }
        }
    }

    void place_mesh(const Value& node, std::uint32_t index) {
        const std::vector<Affine> instances = read_instances(node);
        const Value source = document_.follow(node["mesh"], "meshes");
        const std::vector<Value> primitives = source["primitives"].items();
        if (primitives.empty()) return;
        for (const Value& weight : (node["weights"] ? node : source)["weights"].items())
            asset_.nodes[index].morph_weights.push_back(weight.number());
        const auto part = static_cast<std::uint32_t>(asset_.part_names.size());
        std::string name = node["name"].label();
        if (name.empty()) name = source["name"].label();
        asset_.part_names.push_back(name.empty() ? "node_" + std::to_string(index) : name);
        for (const Value& primitive : primitives) {
            // A skin's joints place its vertices, and the node's own transform is ignored.
            const bool skinned = node["skin"] && primitive["attributes"]["JOINTS_0"];
            const std::optional<std::uint32_t> mesh = mesh_for(node, index, primitive, skinned);
            if (!mesh) continue;
            check_count(asset_.placements.size() + instances.size(), kMaxPlacements,
                        "placed primitives");
            for (const Affine& instance : instances) {
                asset_.placements.push_back(
                    {*mesh, instance, skinned ? std::nullopt : std::optional(index), part});
            }
        }
    }

    std::vector<Affine> read_instances(const Value& node) {
        const Value attributes = node.extension("EXT_mesh_gpu_instancing")["attributes"];
        std::optional<std::size_t> count;
        const auto read = [&](const char* name, std::size_t columns) -> std::optional<NumberTable> {
            if (!attributes[name]) return std::nullopt;
            NumberTable table = read_accessor(document_, attributes[name], columns);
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
            instances[i] = compose_trs(translations ? translations->vector(i) : Double3{}, rotation,
                                       scales ? scales->vector(i) : Double3{1, 1, 1});
        }
        return instances;
    }

    // Returns the index in the asset of the node's skin, which is read on its first use.
    std::uint32_t skin_for(const Value& node) {
        const Value skin = document_.follow(node["skin"], "skins");
        const auto [entry, is_new] = skins_.try_emplace(skin.path(), asset_.skins.size());
        if (is_new) {
            asset_.skins.push_back(read_skin(document_, skin));
            check_skin_for_zero_tail(document_, skin, asset_);
        }
        return entry->second;
    }

    // Nodes share a primitive's mesh, except that a node with a skin or with morph weights of its
    // own gets a separate copy.
    std::optional<std::uint32_t> mesh_for(const Value& node, std::uint32_t index,
                                          const Value& primitive, bool skinned) {
        const bool animated = nodes_with_animated_weights_.contains(index);
        const bool separate = skinned || animated || node["weights"];
        const auto [entry, is_new] =
            meshes_.try_emplace(primitive.path() + (separate ? node.path() : ""));
        if (!is_new) return entry->second;

        const std::uint32_t skin = skinned ? skin_for(node) : 0;
        const std::size_t joint_count = skinned ? asset_.skins[skin].joints.size() : 0;
        UvSets uv_sets = {0, 1};
        files_.read_materials([&] { uv_sets = materials_.uv_sets_for(primitive); });
        std::optional<Primitive> geometry =
            read_primitive(document_, primitive,
                           {asset_.nodes[index].morph_weights, animated, joint_count}, uv_sets);
        if (!geometry) {
            ++skipped_;
            return std::nullopt;
        }
        check_primitive_for_zero_tail(document_, primitive, asset_);
        check_count(triangles_ += geometry->mesh.faces.size(), kMaxTriangles, "triangles");
        check_count(vertices_ += geometry->mesh.positions.size(), kMaxVertices, "vertices");
        for (const std::string& warning : geometry->warnings) asset_.warn(warning);
        files_.read_materials([&] { materials_.assign(primitive, *geometry); });

        const auto mesh = static_cast<std::uint32_t>(asset_.meshes.size());
        asset_.meshes.push_back(std::move(geometry->mesh));
        if (joint_count > 0 || !geometry->morphs.empty()) {
            asset_.deformers.push_back({mesh, index, std::move(geometry->morphs),
                                        joint_count > 0 ? std::optional(skin) : std::nullopt,
                                        std::move(geometry->joint_sets)});
        }
        return entry->second = mesh;
    }

    Document document_;
    const FileSet& files_;
    Asset asset_;
    MaterialReader materials_;
    std::set<std::uint32_t> nodes_with_animated_weights_;
    std::map<std::string, std::uint32_t> skins_;                  // by the skin's path
    std::map<std::string, std::optional<std::uint32_t>> meshes_;  // by the key from mesh_for()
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
