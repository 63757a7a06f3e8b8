#include "python/given_values.h"

#include <set>

#include "assets/mesh.h"
#include "base/file.h"
#include "job/format/grammar.h"

namespace raymill {
namespace {

KeyPath entry_of(const ValueKey& key) {
    const KeyPath& path = key.path;
    if (path[0] == "environment" || path[0] == "camera" || path[0] == "gravity") return {path[0]};
    if (path[0] == "materials" || path[0] == "objects" || path[0] == "lights") {
        if (path.size() == 1) throw InputError(key.text + ": must be a dictionary of names");
        return {path[0], path[1]};
    }
    if (path[0] == "scene")
        throw InputError(key.text +
                         R"(: a value's path starts within the scene; leave out "scene.")");
    if (find_field(job_rule(), path[0]) != nullptr)
        throw InputError(
            key.text +
            ": is a key of the job, and not of its scene; give it in the Renderer's overrides");
    throw InputError(key.text + ": a scene has no key " + brief(path[0]) +
                     suggestion(path[0], {"materials", "objects", "lights", "environment", "camera",
                                          "gravity"}));
}

// As for a parameter, a JSON object is merged key by key.
void add_leaves(const KeyPath& path, const Json& json, std::vector<GivenValue>& values) {
    if (!json.is_object() || (json.empty() && path.size() == 2 && path[0] == "materials")) {
        values.push_back({.key = ValueKey(path), .json = json, .may_be_new = true});
        return;
    }
    for (const auto& entry : json.items()) add_leaves(path / entry.key(), entry.value(), values);
}

void require_rows_of(const CallerArray& array, std::size_t columns, const char* rows,
                     std::uint64_t most) {
    if (array.shape.size() != 2 || array.shape[0] == 0 || array.shape[1] != columns)
        array.refuse_shape(fmt::format("[{}, {}]", rows, columns));
    check_count(array.shape[0], most, rows);
}

// A mesh's tree is built on the host, so its geometry goes there.
void take_geometry(const std::string& name, const CallerArray& array, ArrayStore& store,
                   MeshArrays& mesh) {
    if (name == "faces") {
        require_rows_of(array, 3, "faces", kMaxTriangles);
        mesh.faces = store.download<std::int32_t>(array);
        return;
    }
    require_rows_of(array, name == "uvs" ? 2 : 3, "vertices", kMaxVertices);
    std::vector<float>& values = name == "uvs" ? mesh.uvs : mesh.vertices;
    values = store.download<float>(array);
    require_finite({.not_finite = static_cast<std::uint64_t>(
                        std::ranges::count_if(values, [](float x) { return !std::isfinite(x); }))});
}

void set_hashes(MeshArrays& mesh) {
    std::uint64_t hash = std::uint64_t{mesh.color_count} << 32 | mesh.vertices.size();
    const auto add = [&](const auto& values) {
        hash = hash_bytes(
            {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0])},
            hash);
    };
    add(mesh.uvs);
    add(mesh.faces);
    mesh.topology_hash = hash;
    add(mesh.vertices);
    mesh.hash = hash;
}

// The parts of a colour share a parameter, and so do all the values of a light.
KeyPath parameter_path(const GivenValue& value) {
    if (value.array) return value.key.path / "array";
    return value.key.property != nullptr ? value.key.property_path() : entry_of(value.key);
}

[[noreturn]] void refuse_array(const ValueKey& key) {
    std::vector<std::string> names = {"image", "vertices", "faces", "uvs", "vertex_colors"};
    for (const PropertyInfo& info : kProperties) names.emplace_back(info.name);
    const std::string hint =
        std::ranges::count(names, key.path.back()) > 0 ? "" : suggestion(key.path.back(), names);
    throw InputError("cannot be an array" +
                     (hint.starts_with("; did")
                          ? hint
                          : ". These can: a material's property, environment.image, and an "
                            "object's vertices, faces, uvs and vertex_colors"));
}

// One key may lie within another only if that is an array, which has the other keys of a texture.
void require_distinct(const GivenValue& first, const GivenValue& second) {
    if (first.json.is_object()) return;
    const bool is_within = starts_with(second.key.path, first.key.path);
    const bool is_setting = first.array && second.key.kind != ValueKey::Kind::texture &&
                            second.key.path != first.key.path;
    if (is_within && !is_setting)
        throw InputError(second.key.text + ": cannot be given together with " + first.key.text);
}

}  // namespace

GivenValues::GivenValues(const CallerValues& values, ArrayStore& store) {
    using Kind = ValueKey::Kind;
    std::vector<GivenValue> all;
    for (const auto& [text, json_text] : values.texts) {
        const ValueKey key(text);
        const Json json =
            in_context(text, [&json_text = json_text] { return parse_json(json_text); });
        if (json.is_object()) {
            add_leaves(key.path, json, all);
        } else {
            all.push_back({key, json});
        }
    }
    std::map<KeyPath, MeshArrays> meshes;
    for (const auto& entry : values.arrays) {
        const ValueKey key(entry.first);
        const KeyPath owner = entry_of(key);
        in_context(key.text, [&] {
            if (key.kind == Kind::geometry)
                return take_geometry(key.path.back(), entry.second, store, meshes[owner]);
            const bool is_texture =
                (key.kind == Kind::property && !key.channel) || key.kind == Kind::texture;
            if (!is_texture && key.kind != Kind::vertex_colors &&
                key.kind != Kind::environment_image) {
                refuse_array(key);
            }
            all.push_back({key, {}, store.take(key, entry.second)});
            if (key.kind == Kind::vertex_colors) meshes[owner].color_count = entry.second.shape[0];
        });
    }
    for (auto& [owner, mesh] : meshes) {
        set_hashes(mesh);
        entries[owner].mesh = std::make_shared<MeshArrays>(std::move(mesh));
    }

    // A key of its own takes the place of the same key within a dictionary.
    std::set<KeyPath> own_keys;
    for (const GivenValue& value : all) {
        if (!value.may_be_new) own_keys.insert(value.key.path);
    }
    std::erase_if(all, [&](const GivenValue& value) {
        return value.may_be_new && own_keys.contains(value.key.path);
    });
    std::ranges::stable_sort(
        all, {}, [](const GivenValue& value) -> const KeyPath& { return value.key.path; });
    std::map<KeyPath, std::uint32_t> parameters;
    for (GivenValue& value : all) {
        if (value.key.kind == Kind::geometry)
            throw InputError(value.key.text +
                             ": must be an array with two axes, under a dotted key of its own");
        std::vector<GivenValue>& own = entries[entry_of(value.key)].values;
        for (const GivenValue& earlier : own) require_distinct(earlier, value);
        const bool is_known_by_label =
            value.key.kind == Kind::pose && value.key.path[0] != "lights";
        if (value.key.has_gradient() && !is_known_by_label &&
            (value.array || value.json.is_number() || value.json.is_array()))
            value.parameter =
                parameters.try_emplace(parameter_path(value), parameters.size() + 1).first->second;
        own.push_back(std::move(value));
    }
    last_parameter = static_cast<std::uint32_t>(parameters.size());
}

}  // namespace raymill
