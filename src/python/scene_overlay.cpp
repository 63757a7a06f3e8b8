#include "python/scene_overlay.h"

#include "job/format/read_camera.h"
#include "job/sampling/place_keys.h"

namespace raymill {
namespace {

// Entries are read alike if this is equal. `id` is an object's.
std::string signature_of(const KeyPath& entry, const GivenEntry& given, std::uint32_t id,
                         std::size_t materials) {
    std::string text = fmt::format("{} {} {} {}", to_dotted(entry), id, materials,
                                   given.mesh ? given.mesh->hash : 0);
    for (const GivenValue& value : given.values) {
        text += fmt::format("\n{} {} {} {}", value.key.text, json_text(value.json),
                            fmt::ptr(value.array.get()), value.parameter);
    }
    return text;
}

// Replaces, adds or removes the element with this key, in a list that is sorted by it.
template <class Element, class Key, class KeyOf>
void put_sorted(std::vector<Element>& list, const Key& key, const KeyOf& key_of,
                std::optional<Element> element) {
    auto place = std::ranges::lower_bound(list, key, {}, key_of);
    if (place != list.end() && key_of(*place) == key) place = list.erase(place);
    if (element) list.insert(place, std::move(*element));
}

const GivenValue* find_given(const GivenValues& given, const std::string& key) {
    for (const auto& entry : given.entries) {
        for (const GivenValue& value : entry.second.values) {
            if (value.key.text == key) return &value;
        }
    }
    return nullptr;
}

}  // namespace

GradientRequest OverlaidScene::request_for(const CallerArrays& gradients) const {
    GradientRequest request{.last_parameter = given.last_parameter};
    if (const auto sky = given.entries.find({"environment"}); sky != given.entries.end()) {
        for (const GivenValue& value : sky->second.values) {
            if (value.parameter != 0)
                (value.array ? request.environment.map : request.environment.color) =
                    value.parameter;
        }
    }
    for (const auto& [key, gradient] : gradients) {
        if (const ValueKey parsed(key); parsed.moves_geometry() && parsed.has_gradient()) continue;
        const GivenValue* value = find_given(given, key);
        if (value == nullptr || value->parameter == 0) {
            ValueKey(key).require_gradient();
            throw InputError(key +
                             ": has no gradient, because its value is not a number or an array");
        }
        auto* floats = static_cast<float*>(const_cast<void*>(gradient.address.data));
        if (value->array) {
            const auto rows = static_cast<uint32_t>(value->array->size());
            const PropertyInfo* property = value->key.property;
            request.arrays.push_back(
                {value->parameter, rows, static_cast<uint32_t>(gradient.size() / rows),
                 property == nullptr || property->kind != PropertyInfo::Kind::number, floats});
        } else if (const auto found = weights.find(key);
                   found != weights.end()) {  // unless its object is disabled
            for (std::size_t i = 0; i < std::min(found->second.size(), gradient.size()); ++i)
                request.constants.push_back({value->parameter, found->second[i], floats + i});
        }
    }
    return request;
}

SceneOverlay::SceneOverlay(const Job& job, ArrayStore& arrays)
    : job_(job), arrays_(arrays), first_(job) {
    first_.go_to(0, 0);
    written_ = first_.scene();
    written_.json = at_time(written_.json, 0);
    checked_ = written_;
    check_scene(checked_);
    for (const auto& object : checked_.json["objects"].items()) {
        const auto id = static_cast<std::uint32_t>(object_ids_.size() + 1);
        object_ids_[object.key()] = id;
    }
}

// A new entry must be given whole, or be a mesh, so that a misspelt name is never taken for one.
void SceneOverlay::require_known_entry(const KeyPath& entry, const GivenEntry& given) const {
    if (entry.size() == 1 || checked_.json[entry[0]].contains(entry[1])) return;
    if ((given.mesh && !given.mesh->faces.empty()) ||
        std::ranges::any_of(given.values, &GivenValue::may_be_new))
        return;
    if (entry[0] == "objects" && job_.compiled->groups.contains(entry[1]))
        throw InputError(fmt::format(
            R"({0}: has a "count"; name one of its objects, such as {0}_000)", to_dotted(entry)));
    const JobNode section = JobNode(checked_.json, {"scene"}, checked_.sources)[entry[0]];
    throw InputError(fmt::format("{}: the scene's {} have none named {}{}",
                                 given.values.empty() ? to_dotted(entry) : given.values[0].key.text,
                                 entry[0], brief(entry[1]), suggestion(entry[1], section.keys())));
}

// A new material that no object names is a misspelt old one.
void SceneOverlay::require_new_materials_used(const SceneDescription& scene) const {
    if (scene.materials.size() == job_.scene.materials.size()) return;
    const JobNode known = checked()["materials"];
    for (const auto& material : scene.materials) {
        const auto names_it = [&](const PlacedObject& each) {
            return each.description->material == material->name ||
                   std::ranges::count(each.description->parts, material->name,
                                      &PartEdit::material) > 0;
        };
        if (known.has(material->name) || std::ranges::any_of(scene.objects, names_it)) continue;
        throw InputError(to_dotted({"materials", material->name}) +
                         ": is new, but no object has this material" +
                         suggestion(material->name, known.keys()));
    }
}

OverlaidScene SceneOverlay::lay(const CallerValues& values) {
    OverlaidScene result{GivenValues(values, arrays_)};
    SceneDescription scene = job_.scene;
    const JobNode root(checked_.json, {"scene"}, checked_.sources);
    const JobNode objects = root["objects"];
    std::vector<std::string> material_names = root["materials"].keys();
    std::vector<std::string> light_names = root["lights"].keys();
    auto next_id = static_cast<std::uint32_t>(object_ids_.size() + 1);

    // The entries are sorted, so the materials come before the objects that name them.
    for (const auto& pair : result.given.entries) {
        const KeyPath& entry = pair.first;
        const GivenEntry& given = pair.second;
        if (entry[0] == "camera") continue;
        if (entry[0] == "gravity") {
            scene.gravity = checked_entry(written_, entry, given).json["gravity"];
            continue;
        }
        require_known_entry(entry, given);
        const std::string& name = entry.back();
        const bool is_object = entry[0] == "objects";
        const std::uint32_t id =
            !is_object ? 0 : (object_ids_.contains(name) ? object_ids_[name] : next_id++);
        const OverlaidEntry& own =
            entries_
                .get(signature_of(entry, given, id, is_object ? material_names.size() : 0),
                     [&] {
                         return CachedEntry{
                             given, read_entry(written_, entry, given,
                                               {objects, job_.compiled->groups, material_names,
                                                job_.compiled->category_ids},
                                               id)};
                     })
                .second;
        result.weights.insert(own.weights.begin(), own.weights.end());

        if (is_object) {
            put_sorted(
                scene.objects, id, [](const PlacedObject& each) { return each.description->id; },
                own.object);
        } else if (own.material) {
            put_sorted(
                scene.materials, name, [](const auto& each) { return each->name; },
                std::optional(own.material));
            put_sorted(material_names, name, std::identity(), std::optional(name));
        } else if (own.environment) {
            scene.environment = *own.environment;
        } else {
            const auto index = std::ranges::lower_bound(light_names, name) - light_names.begin();
            if (std::ranges::binary_search(light_names, name))
                scene.lights.erase(scene.lights.begin() + index);
            if (own.light) scene.lights.insert(scene.lights.begin() + index, *own.light);
            put_sorted(light_names, name, std::identity(),
                       own.light ? std::optional(name) : std::nullopt);
        }
    }
    // A camera's gradient includes those of the lights that ride on it.
    for (LightDescription& light : scene.lights) {
        if (light.rides_on_camera && light.parameter == 0)
            light.parameter = ++result.given.last_parameter;
    }
    require_new_materials_used(scene);
    if (has_place_rules(scene)) draw_place_keys(job_, first_.keys, scene);
    result.description = std::make_shared<SceneDescription>(std::move(scene));
    return result;
}

OverlaidEntry SceneOverlay::read_again(const OverlaidScene& scene, const KeyPath& entry,
                                       const GivenEntry& given) const {
    std::vector<std::string> material_names;
    for (const auto& material : scene.description->materials)
        material_names.push_back(material->name);
    const JobNode objects = checked()["objects"];
    return read_entry(written_, entry, given,
                      {objects, job_.compiled->groups, material_names, job_.compiled->category_ids},
                      0);
}

CameraDescription SceneOverlay::camera_of(const OverlaidScene& scene,
                                          const SceneMeasure& measure) const {
    const auto given = scene.given.entries.find({"camera"});
    if (given == scene.given.entries.end()) return first_.camera_values().camera(job_, measure);
    const ViewSampler& sampler = job_.compiled->samplers[first_.view_set];
    const JobDocument own = checked_entry(written_, given->first, given->second);
    for (const GivenValue& value : given->second.values) {
        if (value.key.path.size() > 1 && sampler.ignores(value.key.path[1]))
            throw InputError(
                value.key.text +
                ": has no effect, because the job's views have their own; give it in cameras");
    }
    return sampler.camera(first_.keys, JobNode(own.json, {"scene"}, own.sources)["camera"],
                          job_.render, measure);
}

}  // namespace raymill
