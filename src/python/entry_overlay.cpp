#include "python/entry_overlay.h"

#include "base/error.h"
#include "bvh/convert.h"
#include "job/format/grammar.h"
#include "job/format/read_light.h"
#include "job/format/read_material.h"
#include "job/sampling/parameter.h"
#include "job/schema/resolve_path.h"
#include "scene/light_table.h"

namespace raymill {
namespace {

using KeyKind = ValueKey::Kind;

Json& place_of(JobDocument& scene, const KeyPath& path, bool may_be_new) {
    return resolve_path(scene.json, scene_rule(), path,
                        may_be_new ? UnknownKeys::make : UnknownKeys::refuse)
        .value;
}

void note_source(JobDocument& scene, const KeyPath& path) {
    KeyPath source = {"scene"};
    source.insert(source.end(), path.begin(), path.end());
    scene.sources.add_parameter(source, "values", std::filesystem::current_path(),
                                InputFile::Use::cached);
}

// The array gets the name of a file, so that the keys beside it are checked and read as a
// texture's.
void write_texture(JobDocument& scene, const GivenValue& value) {
    const ValueKey& key = value.key;
    Json& input = place_of(scene, key.property_path(), false);
    if (!input.is_object()) input = Json::object();
    // The factor of a normal map is its strength, and not a part of its values.
    if (key.kind == KeyKind::property && key.property->kind != PropertyInfo::Kind::normal_map)
        input.erase("factor");
    if (input.contains("texture")) input.emplace("wrap", "repeat");  // It keeps its own sampler.
    input["texture"] = "array";
    note_source(scene, key.property_path() / "texture");
}

void write_value(JobDocument& scene, const GivenValue& value) {
    const KeyPath& path = value.key.path;
    if (value.key.kind == KeyKind::environment_image) {
        if (!value.array) throw InputError("must be an array with the shape [height, width, 3]");
    } else if (value.key.kind == KeyKind::vertex_colors) {
        if (!value.array) throw InputError("must be an array with the shape [vertices, 3]");
    } else if (value.array) {
        write_texture(scene, value);
    } else {
        if (value.json.is_object()) return;  // It only adds its entry.
        place_of(scene, path, value.may_be_new) = value.json;
        note_source(scene, path);
        if (value.json.is_null()) return;
        for (const std::string& rival : rivals_of(path))
            place_of(scene, {path.begin(), path.end() - 1}, true).erase(rival);
    }
}

JobDocument written_entry(const JobDocument& base, const KeyPath& entry, const GivenEntry& given) {
    JobDocument scene{Json::object(), base.sources};
    const Json section =
        entry.size() == 1 ? base.json.value(entry[0], Json::object()) : Json::object();
    scene.json[entry[0]] = section;
    if (entry.size() == 2) {
        const auto written = base.json.find(entry[0]);
        const bool exists = written != base.json.end() && written->contains(entry[1]);
        scene.json[entry[0]][entry[1]] = exists ? written->at(entry[1]) : Json::object();
        if (!exists) note_source(scene, entry);
    }
    const auto is_image = [](const GivenValue& value) {
        return value.key.kind == KeyKind::environment_image;
    };
    if (std::ranges::any_of(given.values, is_image)) {
        for (const char* key : {"file", "color"}) scene.json["environment"].erase(key);
    }
    // A light's type comes first, since it decides which keys the light has.
    for (const bool is_type : {true, false}) {
        for (const GivenValue& value : given.values) {
            if ((value.key.path.back() == "type") == is_type)
                in_context(value.key.text, [&] { write_value(scene, value); });
        }
    }
    return scene;
}

// Makes the errors of a file that a value names start with that value's key.
void name_key(InputFile& file) {
    if (file.use != InputFile::Use::pinned)
        file.where = file.key.substr(file.key.find('.') + 1) + ": " + file.where;
}

// Returns the weights of a colour that is multiplied by `scale`.
std::vector<Vec3> color_weights(const GivenValue& value, double scale) {
    const auto factor = static_cast<float>(scale);
    if (value.key.channel) return {unit_vector(*value.key.channel) * factor};
    if (!value.json.is_array()) return {splat(factor)};
    return {unit_vector(0) * factor, unit_vector(1) * factor, unit_vector(2) * factor};
}

// Turns the checked JSON of an entry into typed values, and adds the arrays and parameters to
// those.
class EntryReader {
  public:
    EntryReader(const JobDocument& base, const KeyPath& entry, const GivenEntry& given)
        : given_(given), written_(written_entry(base, entry, given)), checked_(written_) {
        check_scene(checked_);
        if (has_keyframes(checked_.json)) checked_.json = at_time(checked_.json, 0);
    }

    OverlaidEntry read(const KeyPath& entry, const SceneNames& names, std::uint32_t id) && {
        const JobNode section = JobNode(checked_.json, {"scene"}, checked_.sources)[entry[0]];
        if (entry[0] == "environment") {
            read_sky(section);
        } else if (entry[0] == "lights") {
            if (section.has(entry[1])) read_lamp(section[entry[1]], names);
        } else if (!section.has(entry[1])) {
            throw InputError(to_dotted(entry) +
                             R"(: cannot be removed; an object takes "enabled")");
        } else if (entry[0] == "objects") {
            read_thing(section[entry[1]], names, id);
        } else {
            MaterialDescription material{entry[1]};
            read_material(section[entry[1]], slots_, material);
            complete(material, entry);
            result_.material = std::make_shared<MaterialDescription>(std::move(material));
        }
        return std::move(result_);
    }

  private:
    // `path` is that of the material.
    void complete(MaterialDescription& material, const KeyPath& path) {
        for (const GivenValue& value : given_.values) {
            const ValueKey& key = value.key;
            if (key.property == nullptr || key.property_path() != path / key.property->name)
                continue;
            std::optional<InputEdit>& edit = material.edits[key.property->property];
            if (value.array) {
                const Json& input = place_of(written_, key.property_path(), true);
                const bool has_factor = input.contains("factor");
                edit->array = value.array;
                edit->parameters.texture = value.parameter;
                edit->keeps_sampler = input.size() == (has_factor ? 2 : 1);
                edit->keeps_factor =
                    key.property->kind == PropertyInfo::Kind::normal_map && !has_factor;
            } else if (value.parameter != 0) {
                edit->parameters.factor = value.parameter;
                const bool is_color = key.property->kind == PropertyInfo::Kind::color;
                result_.weights[key.text] =
                    is_color ? color_weights(value, 1) : std::vector{unit_vector(0)};
            }
        }
        const std::vector<InputFile> named = std::exchange(material.textures, {});
        for (std::optional<InputEdit>& edit : material.edits.inputs) {
            if (!edit || !edit->texture || edit->array) continue;
            name_key(material.textures.emplace_back(named[edit->texture->image]));
            edit->texture->image = static_cast<std::uint32_t>(material.textures.size() - 1);
        }
    }

    void read_thing(const JobNode& node, const SceneNames& names, std::uint32_t id) {
        ObjectValues object;
        object.description.id = id;
        read_object(node, names, slots_, object);
        if (!object.is_enabled) return;
        const KeyPath path = {"objects", node.key()};
        if (object.material_overrides)
            complete(*object.material_overrides, path / "material_overrides");
        for (MaterialDescription& material : object.materials)
            complete(material, path / "materials" / material.name);
        for (std::size_t i = 0; i < object.part_overrides.size(); ++i) {
            if (std::optional<MaterialDescription>& overrides = object.part_overrides[i])
                complete(*overrides, path / "parts" / object.description.parts[i].pattern /
                                         "material_overrides");
        }
        object.description.arrays = given_.mesh;
        if (object.description.file) name_key(*object.description.file);
        for (const GivenValue& value : given_.values) {
            if (value.key.kind != KeyKind::vertex_colors) continue;
            if (!object.material_overrides)
                object.material_overrides = std::make_unique<MaterialDescription>();
            object.material_overrides->edits.color_array = value.array;
            object.material_overrides->edits.color_parameter = value.parameter;
        }
        result_.object = {object.described(),
                          placement_of(object.pose, node.sources(), node.path())};
        result_.object->animation_time = object.animation_time;
    }

    void read_lamp(const JobNode& node, const SceneNames& names) {
        LightValues light;
        read_light(node, names, slots_, light);
        LightSpec& spec = result_.light.emplace(describe_light(light, node.sources(), node.path()));
        const double scale = emission_per_strength(spec);
        for (const GivenValue& value : given_.values) {
            if (value.parameter == 0) continue;
            spec.parameter = value.parameter;
            result_.weights[value.key.text] = value.key.kind == KeyKind::light_color
                                                  ? color_weights(value, light.amount * scale)
                                                  : std::vector{to_float(light.color * scale)};
        }
    }

    void read_sky(const JobNode& node) {
        EnvironmentValues sky;
        read_environment(node, slots_, sky);
        EnvironmentDescription& description = sky.description;
        if (description.file) name_key(*description.file);
        if (description.backdrop) name_key(*description.backdrop);
        for (const GivenValue& value : given_.values) {
            if (!value.array) continue;
            if (description.file)
                throw InputError(value.key.text + R"(: cannot be given together with "file")");
            description.image = value.array;
            if (!node.has("color")) description.color = {1, 1, 1};
        }
        for (const GivenValue& value : given_.values) {
            if (value.parameter == 0 || value.array) continue;
            result_.weights[value.key.text] = value.key.kind == KeyKind::environment_color
                                                  ? color_weights(value, sky.strength)
                                                  : std::vector{to_float(description.color)};
        }
        description.color = description.color * sky.strength;
        result_.environment = std::move(description);
    }

    const GivenEntry& given_;
    JobDocument written_, checked_;
    NumberSlots slots_;
    OverlaidEntry result_;
};

}  // namespace

JobDocument checked_entry(const JobDocument& base, const KeyPath& entry, const GivenEntry& given) {
    JobDocument scene = written_entry(base, entry, given);
    check_scene(scene);
    return scene;
}

OverlaidEntry read_entry(const JobDocument& base, const KeyPath& entry, const GivenEntry& given,
                         const SceneNames& names, std::uint32_t id) {
    return EntryReader(base, entry, given).read(entry, names, id);
}

}  // namespace raymill
