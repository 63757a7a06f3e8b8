#include "python/scene_values.h"

#include <numbers>

#include "bvh/convert.h"
#include "frames/scene_sync.h"
#include "job/format/grammar.h"
#include "job/format/read_camera.h"
#include "job/schema/resolve_path.h"
#include "python/array_store.h"

namespace raymill {
namespace {

// A material with the image of each of its textures.
struct ResolvedMaterial {
    struct Image {
        SharedImage bytes;
        bool is_float = false, has_transparency = false;  // see LoadedTexture
    };

    MaterialSpec spec;
    std::vector<Image> images;

    void apply(const RequestedMaterial& edits) {
        edits.description->edits.apply(spec, static_cast<uint32_t>(images.size()));
        for (std::size_t i = 0; i < edits.textures.size(); ++i) {
            const auto loaded =
                edits.textures[i].get<LoadedTexture>(edits.description->textures[i].where);
            images.push_back(
                {{loaded, &loaded->image}, loaded->is_float, loaded->has_transparency});
        }
    }

    bool is_inverted(const PropertyInfo& info) const {
        return info.property == Property::roughness && spec.glossiness;
    }

    Json factor(const PropertyInfo& info) const {
        const Double3 value = spec[info.property].factor;
        if (info.kind == PropertyInfo::Kind::color) return {value.x, value.y, value.z};
        return is_inverted(info) ? 1 - value.x : value.x;
    }

    // The property must have a texture.
    HostArray<float> texels(const PropertyInfo& info, bool with_factor) const {
        const TextureUse& use = *spec[info.property].texture;
        const Image& image = images.at(use.image);
        Texture texture{.texels = image.bytes->values.data(), .width = image.bytes->width};
        texture.srgb = use.srgb || image.is_float;
        const uint32_t channel =
            use.channel != TextureUse::kAlphaOrRed ? use.channel : (image.has_transparency ? 3 : 0);
        const Vec3 factor = with_factor ? to_float(spec[info.property].factor) : splat(1);
        const bool is_number = info.kind == PropertyInfo::Kind::number;
        HostArray<float> array{{}, {image.bytes->height, texture.width, is_number ? 1u : 3u}};
        for (uint32_t y = 0; y < image.bytes->height; ++y) {
            for (uint32_t x = 0; x < texture.width; ++x) {
                const Vec4 texel = texel_at(texture, x, y);
                if (is_number) {
                    const float value =
                        factor.x * (channel == 3 ? texel.w : component(texel.xyz, channel));
                    array.values.push_back(is_inverted(info) ? 1 - value : value);
                    continue;
                }
                const Vec3 value = info.kind == PropertyInfo::Kind::color
                                       ? texel.xyz * factor
                                       : maximum(texel.xyz - kNormalMapShift, Vec3{});
                array.values.insert(array.values.end(), {value.x, value.y, value.z});
            }
        }
        return array;
    }

    // A property that has a texture shows only its factor.
    Json json() const {
        Json all = {
            {"ior", spec.ior},
            {"attenuation_distance", spec.attenuation_distance},
            {"attenuation_color",
             {spec.attenuation_color.x, spec.attenuation_color.y, spec.attenuation_color.z}},
            {"thin", spec.thin},
            {"transparent_shadows", spec.transparent_shadows},
            {"double_sided", spec.double_sided},
            {"unlit", spec.unlit},
            {"vertex_colors", spec.vertex_colors}};
        if (spec.ior == 0) all.erase("ior");  // A specular-glossiness material has none.
        if (spec.alpha_cutoff) all["alpha_cutoff"] = *spec.alpha_cutoff;
        for (const PropertyInfo& info : kProperties) {
            if (spec[info.property].texture) {
                all[info.name]["factor"] = factor(info);
            } else if (info.kind != PropertyInfo::Kind::normal_map) {
                all[info.name] = factor(info);
            }
        }
        return all;
    }
};

Json json_at(Json scene, const KeyPath& path) {
    return resolve_path(scene, scene_rule(), path, UnknownKeys::refuse).value;
}

class ValueReader {
  public:
    ValueReader(const ValueKey& key, const SceneValueSources& sources)
        : key_(key), path_(key.path), sources_(sources) {}

    SceneValue read() const {
        using Kind = ValueKey::Kind;
        if (path_[0] == "camera") return camera();
        if (key_.kind == Kind::environment_image) return map();
        if (key_.kind == Kind::geometry || key_.kind == Kind::vertex_colors) return geometry();
        if (path_.size() > 2 && path_[0] == "objects" && path_[2] == "materials")
            return of_file_materials();
        Json written = json_at(
            sources_.checked,
            key_.kind == Kind::factor || key_.kind == Kind::texture ? key_.property_path() : path_);
        if (key_.kind == Kind::environment_color && written.is_null() &&
            !sources_.requested.description->environment.file)
            return key_.channel ? Json(0.0) : Json{0.0, 0.0, 0.0};
        const bool may_be_of_folder = path_[0] == "materials";
        if (key_.property == nullptr || key_.kind == Kind::other ||
            (written.is_null() && !may_be_of_folder))
            return written;

        ResolvedMaterial material;
        if (path_[0] == "objects") material.apply(overrides());
        for (const auto& each : sources_.requested.materials) {
            if (path_[0] == "materials" && each->description->name == path_[1])
                material.apply(*each);
        }
        return of_property(material);
    }

  private:
    std::size_t object_index() const {
        json_at(sources_.checked, {"objects", path_[1]});  // It refuses an unknown name.
        for (std::size_t i = 0; i < sources_.requested.objects.size(); ++i) {
            if (sources_.requested.objects[i]->description->name == path_[1]) return i;
        }
        throw InputError("the object is not enabled in frame 0");
    }

    const RequestedObject& object() const { return *sources_.requested.objects[object_index()]; }

    // Returns those of the object, or of the part that the key names.
    const RequestedMaterial& overrides() const {
        const RequestedObject& requested = object();
        if (path_[2] != "parts") return *requested.material_overrides;
        const std::vector<PartEdit>& parts = requested.description->parts;
        const auto index = std::ranges::find(parts, path_[3], &PartEdit::pattern) - parts.begin();
        return *requested.part_overrides.at(static_cast<std::size_t>(index));
    }

    MeshStore::SharedAsset asset_of(const RequestedObject& requested) const {
        const ObjectDescription& description = *requested.description;
        if (description.lacks_mesh)
            throw InputError(R"(the object has neither a "shape" nor a "file")");
        return requested.mesh ? requested.mesh->get<PreparedAsset>(description.file->where)
                              : sources_.cache.shape(description.shape, requested.needs);
    }

    // A key of another form of pose is known only if the scene's camera has it.
    Json camera() const {
        const CameraDescription first = sources_.camera();
        Json all = camera_json(first);
        if (path_.size() == 1) return all;
        const Double3 position = first.camera_to_world.position;
        all["position"] = {position.x, position.y, position.z};
        all["world_to_camera"] = first.camera_to_world.inverse().rows();
        const double span = sources_.width / first.lens.fx;
        if (first.lens.model == Projection::pinhole)
            all["fov_x"] = std::atan(span / 2) * 360 / std::numbers::pi;
        if (first.lens.model == Projection::orthographic) all["ortho_width"] = span;
        return json_at(all.contains(path_[1]) ? Json{{"camera", all}} : sources_.checked, path_);
    }

    HostArray<float> map() const {
        const std::optional<InputFile>& file = sources_.requested.description->environment.file;
        if (!file) throw InputError("the environment has no map");
        const auto loaded = sources_.requested.environment->get<EnvironmentMap>(file->where);
        HostArray<float> array{{}, {loaded->height, loaded->width, 3}};
        for (const Vec4& texel :
             std::span(loaded->texels).first(std::size_t{loaded->width} * loaded->height))
            array.values.insert(array.values.end(), {texel.xyz.x, texel.xyz.y, texel.xyz.z});
        return array;
    }

    SceneValue geometry() const {
        const MeshStore::SharedAsset asset = asset_of(object());
        const Mesh& mesh = sources_.meshes.source_of(*object().description, asset);
        if (path_[2] == "faces") {
            HostArray<std::int32_t> faces{{}, {mesh.faces.size(), 3}};
            for (const Face& face : mesh.faces)
                faces.values.insert(faces.values.end(), face.begin(), face.end());
            return faces;
        }
        const bool is_uvs = path_[2] == "uvs";
        if (is_uvs && mesh.uvs.empty()) throw InputError("the mesh has no UVs");
        // These colours change nothing on a mesh that has none.
        const bool is_plain =
            !object().material && std::ranges::all_of(asset->materials, is_white_under_colors);
        const float neutral =
            is_plain ? static_cast<float>(info_of(Property::base_color).fallback) : 1;
        HostArray<float> array{{}, {mesh.positions.size(), is_uvs ? 2u : 3u}};
        for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
            Float4 row =
                mesh.colors.empty() ? Float4{neutral, neutral, neutral, 1} : mesh.colors[i];
            for (float& part : row) part = clamp(part, 0, 1);
            if (path_[2] == "vertices") row = to_float4(mesh.positions[i], 0);
            if (is_uvs)
                row = {mesh.uvs[i][0], asset->v_runs_up ? 1 - mesh.uvs[i][1] : mesh.uvs[i][1]};
            array.values.insert(array.values.end(), row.begin(), row.begin() + (is_uvs ? 2 : 3));
        }
        return array;
    }

    SceneValue of_file_materials() const {
        const RequestedObject& requested = object();
        if (requested.material)
            throw InputError(R"(the object's "material" replaces those of its file)");
        const MeshStore::SharedAsset asset = asset_of(requested);
        Json all = Json::object();
        for (const MaterialSpec& own : asset->materials) {
            ResolvedMaterial material{own, {}};
            // A file's distances are in its own units, and those of a call are in the world's.
            if (own.attenuation_color != Double3{1, 1, 1}) {
                material.spec.attenuation_distance *=
                    std::cbrt(std::abs(sources_.object_to_world(object_index()).determinant()));
            }
            if (!requested.description->settings.file_emission)
                material.spec[Property::emission] = {};
            for (const SharedImage& image : asset->images) material.images.push_back({image});
            if (requested.material_overrides) material.apply(*requested.material_overrides);
            for (const auto& edits : requested.materials) {
                if (names_material(edits->description->name, own.name)) material.apply(*edits);
            }
            if (key_.property != nullptr && key_.kind != ValueKey::Kind::other &&
                names_material(path_[3], own.name))
                return of_property(material);
            all.emplace(
                path_.size() > 3 && names_material(path_[3], own.name) ? path_[3] : own.name,
                material.json());
        }
        if (path_.size() == 3) return all;
        KeyPath within = {"materials"};
        within.insert(within.end(), path_.begin() + 3, path_.end());
        if (all.contains(path_[3])) return json_at({{"materials", all}}, within);
        std::vector<std::string> names;
        for (const auto& entry : all.items()) names.push_back(entry.key());
        throw InputError("the file has no material named " + brief(path_[3]) +
                         suggestion(path_[3], names));
    }

    SceneValue of_property(const ResolvedMaterial& material) const {
        const PropertyInfo& info = *key_.property;
        if (material.spec[info.property].texture && key_.kind != ValueKey::Kind::factor &&
            !key_.channel)
            return material.texels(info, key_.kind == ValueKey::Kind::property);
        const bool is_map =
            key_.kind == ValueKey::Kind::texture ||
            (key_.kind == ValueKey::Kind::property && info.kind == PropertyInfo::Kind::normal_map);
        if (is_map) return Json();
        Json factor = material.factor(info);
        if (!key_.channel) return factor;
        if (!factor.is_array() || *key_.channel > 2)
            throw InputError("the property has no such part");
        return factor[*key_.channel];
    }

    const ValueKey& key_;
    const KeyPath& path_;
    const SceneValueSources& sources_;
};

}  // namespace

SceneValue read_scene_value(const ValueKey& key, const SceneValueSources& sources) {
    return in_context(key.text, [&] { return ValueReader(key, sources).read(); });
}

}  // namespace raymill
