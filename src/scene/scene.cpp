#include "scene/scene.h"

#include <fmt/core.h>

#include "base/profile_range.h"
#include "bvh/convert.h"
#include "loader/overridden_asset.h"
#include "scene/material_table.h"

namespace raymill {
namespace {

template <class Value>
std::vector<const Value*> sorted_by_id(const SlotMap<Value>& slots, const char* noun) {
    std::vector<const Value*> values = slots.values();
    std::ranges::sort(values, {}, &Value::id);
    const auto twin = std::ranges::adjacent_find(values, {}, &Value::id);
    if (twin != values.end())
        throw InputError(fmt::format("two {} have the id {}", noun, (*twin)->id));
    return values;
}

// A file's light is scaled so that the file's own surfaces keep their look.
LightSpec placed_light(LightSpec light, const ResolvedObject& object) {
    const double scale = object.world_per_file_unit();
    light.pose = object.file_to_world * light.pose;
    light.range *= scale;
    if (light.type != LightSpec::Type::sun) light.strength = light.strength * (scale * scale);
    return light;
}

Environment to_environment(const EnvironmentSettings& settings, const EnvironmentMap* map) {
    Environment environment{};
    environment.color = to_float(settings.color);
    environment.rotation_turns = static_cast<float>(std::fmod(settings.rotation_degrees / 360, 1));
    environment.visible = settings.visible;
    if (map != nullptr)
        map->describe(environment, [](const auto& values) { return values.data(); });
    return environment;
}

}  // namespace

void Scene::set_placement(Handle<SceneObject> object, const Affine& placement) {
    Affine& current = slots<SceneObject>()[object].placement;
    if (current == placement) return;
    current = placement;
    dirty_.geometry = dirty_.lights = true;
    if (snapshot_->materials && snapshot_->materials->depends_on_scale) dirty_.materials = true;
}

void Scene::set_motion(Handle<SceneObject> object, ObjectMotion motion) {
    ObjectMotion& current = slots<SceneObject>()[object].motion;
    if (current == motion) return;
    current = std::move(motion);
    dirty_.geometry = dirty_.lights = true;
}

void Scene::set_environment(const EnvironmentSettings& settings,
                            std::shared_ptr<const EnvironmentMap> map) {
    // The light table depends on the sky's power, which turning or hiding it does not change.
    if (map != environment_map_ || settings.color != environment_.color) dirty_.lights = true;
    if (map != environment_map_ || settings != environment_) dirty_.environment = true;
    environment_ = settings;
    environment_map_ = std::move(map);
}

std::shared_ptr<const SceneSnapshot> Scene::commit() {
    if (!dirty_.geometry && !dirty_.materials && !dirty_.lights && !dirty_.environment)
        return snapshot_;
    const ProfileRange range("commit scene");
    SceneSnapshot next = *snapshot_;
    next.environment = to_environment(environment_, environment_map_.get());
    next.environment_map = environment_map_;
    next.backdrop = backdrop_;
    if (backdrop_) next.environment.visible = false;
    if (dirty_.materials && !dirty_.geometry) {
        dirty_.geometry = std::ranges::any_of(objects_, [&](const ResolvedObject& each) {
            return revealed_faces(*each.object, *each.mesh) != each.revealed;
        });
    }
    if (dirty_.geometry) resolve_objects();
    if (dirty_.materials) {
        next.materials =
            build_material_table(objects_, slots<SceneMaterial>(), slots<SceneTexture>());
        dirty_.geometry = dirty_.geometry || next.materials->layout != snapshot_->materials->layout;
    }
    if (dirty_.geometry)
        next.geometry = build_geometry_table(objects_, next.materials->layout, joined_shapes_,
                                             snapshot_->geometry.get());
    if (dirty_.lights)
        next.lights = build_light_table(next, all_lights(), emission_, light_sampling_);
    snapshot_ = std::make_shared<SceneSnapshot>(std::move(next));
    dirty_ = {};
    return snapshot_;
}

void Scene::resolve_objects() {
    objects_.clear();
    for (const SceneObject* object : sorted_by_id(slots<SceneObject>(), "objects"))
        objects_.push_back(resolve(*object));
}

ResolvedObject Scene::resolve(const SceneObject& object) const {
    const SceneMesh& mesh = get(object.mesh);
    const InvisibilitySet revealed = revealed_faces(object, mesh);
    return {&object, &mesh,
            object.placement * file_to_object(object.settings, *mesh.asset, revealed), revealed};
}

Box Scene::box_of(Handle<SceneObject> object) const {
    const ResolvedObject resolved = resolve(get(object));
    return resolved.file_to_world.around(framed_bounds(*resolved.mesh->asset, resolved.revealed));
}

std::pair<Affine, Box> Scene::framing_of(Handle<SceneObject> object) const {
    const ResolvedObject resolved = resolve(get(object));
    const PreparedAsset& asset = *resolved.mesh->asset;
    return {file_to_object(resolved.object->settings, asset, resolved.revealed),
            framed_bounds(asset, resolved.revealed)};
}

InvisibilitySet Scene::revealed_faces(const SceneObject& object, const SceneMesh& mesh) const {
    if (!object.material_overrides) return {};
    return revealed_by(&get(*object.material_overrides).edits, *mesh.asset);
}

// The scene's own lights come first, and then those of the objects' files.
std::vector<LightSpec> Scene::all_lights() {
    std::vector<LightSpec> lights;
    for (const SceneLight* light : sorted_by_id(slots<SceneLight>(), "lights"))
        lights.push_back(light->spec);
    for (const ResolvedObject& each : objects_) {
        if (!each.object->settings.file_lights) continue;
        const PreparedAsset& asset = *each.mesh->asset;
        const std::vector<Affine> poses =
            asset.skeleton && !asset.lights.empty()
                ? asset.skeleton->pose_at(each.object->motion.clock.middle).lights
                : std::vector<Affine>();
        for (std::size_t i = 0; i < asset.lights.size(); ++i) {
            LightSpec light = asset.lights[i];
            if (i < poses.size()) light.pose = poses[i];
            lights.push_back(placed_light(light, each));
        }
    }
    return lights;
}

}  // namespace raymill
