#include "frames/scene_sync.h"

#include "base/file.h"
#include "base/json.h"
#include "frames/animation_names.h"
#include "job/schema/key_path.h"
#include "loader/overridden_asset.h"
#include "model/pose.h"

namespace raymill {

namespace {

// A pinned file's role leaves out its name, since a job may move to another folder.
std::uint64_t role_of(const InputFile& file, bool is_bare) {
    const std::uint64_t purpose = hash_bytes(file.key, is_bare ? 1 : 0);
    return file.use == InputFile::Use::pinned ? purpose : hash_bytes(file.name, purpose);
}

std::vector<SceneTexture> textures_of(const RequestedMaterial& material) {
    if (!material.description->error.empty()) throw InputError(material.description->error);
    std::vector<SceneTexture> textures;
    for (std::size_t i = 0; i < material.textures.size(); ++i)
        textures.push_back(
            {material.textures[i].get<LoadedTexture>(material.description->textures[i].where)});
    return textures;
}

void require_named_materials(const ObjectDescription& object, const PreparedAsset& asset) {
    for (const auto& edited : object.materials) {
        const auto is_named = [&](const MaterialSpec& own) {
            return names_material(edited->name, own.name);
        };
        if (std::ranges::any_of(asset.materials, is_named)) continue;
        std::vector<std::string> names;
        for (const MaterialSpec& material : asset.materials) names.push_back(material.name);
        throw InputError(to_dotted({"objects", object.name, "materials", edited->name}) + ": " +
                         (object.file ? object.file->name : "the object") +
                         " has no material named " + brief(edited->name) +
                         suggestion(edited->name, names));
    }
}

}  // namespace

SceneSync::SceneSync(AssetCache& cache, const SceneDescription& first, ArrayLoader arrays,
                     const std::atomic<bool>* stop)
    : cache_(cache), arrays_(std::move(arrays)), placer_(cache, stop) {
    for_each_file(first, [&](const InputFile& file, bool is_bare) {
        if (file.use == InputFile::Use::pinned) roles_in_header_.insert(role_of(file, is_bare));
    });
    for (const PlacedObject& object : first.objects) {  // The fixed part has no colliders.
        if (const std::optional<InputFile>& file = object.description->collider)
            roles_in_header_.erase(role_of(*file, true));
    }
}

LoadedScene SceneSync::load(const RequestedScene& requested, LightSampling sampling,
                            const ScenePlacer::Future& started) {
    const SceneDescription& description = *requested.description;
    Arrangement arrangement;
    if (started.valid()) {
        arrangement = started.get();
    } else if (ScenePlacer::has_work(description)) {
        arrangement = placer_.place(
            requested, [this](const RequestedObject& object) { return mesh_of(object).asset; });
    }
    materials_.resize(std::max(materials_.size(), requested.materials.size()));
    for (std::size_t i = 0; i < requested.materials.size(); ++i)
        sync_material(materials_[i], requested.materials[i]);
    ObjectPaths paths{{}, description.exposure};
    sync_objects(requested, arrangement, paths);
    // No object refers to the remaining materials any more.
    for (; materials_.size() > requested.materials.size(); materials_.pop_back())
        sync_material(materials_.back(), nullptr);
    sync_lights(description.lights);
    sync_environment(requested);
    scene_.set_light_sampling(sampling);

    std::shared_ptr<const SceneSnapshot> snapshot = scene_.commit();
    const GeometryTable& geometry = *snapshot->geometry;
    if (!files_) record_inputs();
    SceneRecord record{{}, files_, file_warnings_};
    record.objects.reserve(description.objects.size());
    for (const ObjectSlot& slot : objects_) {
        if (slot.source)
            record.objects.push_back({slot.source->description,
                                      geometry.object_to_world[record.objects.size()],
                                      slot.parts.labels});
    }
    record.warnings.insert(record.warnings.end(), arrangement.warnings.begin(),
                           arrangement.warnings.end());
    record.warnings.insert(record.warnings.end(), geometry.warnings.begin(),
                           geometry.warnings.end());
    for (const std::string& warning : snapshot->materials->warnings)
        record.warnings.push_back(warning);
    const auto is_lamp = [](const LightDescription& light) {
        return light.is_enabled && light.type != LightSpec::Type::sun &&
               light.type != LightSpec::Type::portal;
    };
    return {std::move(snapshot), std::make_shared<SceneRecord>(std::move(record)),
            !camera_lights_.empty(), std::ranges::any_of(description.lights, is_lamp),
            paths.by_id.empty() ? nullptr : std::make_shared<const ObjectPaths>(std::move(paths))};
}

std::shared_ptr<const SceneSnapshot> SceneSync::seen_from(const CameraDescription& camera) {
    for (const auto& [index, light] : camera_lights_)
        scene_.set(lights_[index], {index, light_in_world(light, camera.camera_to_world)});
    return scene_.commit();
}

void SceneSync::sync_material(MaterialSlot& slot,
                              const std::shared_ptr<const RequestedMaterial>& source) {
    if (slot.source == source) return;
    std::vector<SceneTexture> textures =
        source ? textures_of(*source) : std::vector<SceneTexture>{};

    if (!slot.handle) slot.handle = scene_.add(SceneMaterial{});
    const std::vector<Handle<SceneTexture>> old_textures = scene_.get(*slot.handle).textures;
    for (const Handle<SceneTexture> texture : old_textures) scene_.remove(texture);
    if (!old_textures.empty() || !textures.empty()) files_ = nullptr;
    slot.source = source;
    if (!source) return scene_.remove(*std::exchange(slot.handle, std::nullopt));

    SceneMaterial material{source->description->edits, {}};
    for (SceneTexture& texture : textures)
        material.textures.push_back(scene_.add(std::move(texture)));
    scene_.set(*slot.handle, std::move(material));
}

// The slots beyond the sources are emptied.
void SceneSync::sync_materials(
    std::vector<MaterialSlot>& slots,
    const std::vector<std::shared_ptr<const RequestedMaterial>>& sources) {
    slots.resize(std::max(slots.size(), sources.size()));
    for (std::size_t i = 0; i < slots.size(); ++i)
        sync_material(slots[i], i < sources.size() ? sources[i] : nullptr);
}

SceneMesh SceneSync::mesh_of(const RequestedObject& source) {
    const ObjectDescription& object = *source.description;
    if (object.lacks_mesh && (!object.arrays || object.arrays->faces.empty()))
        throw InputError(
            object.where +
            R"(: needs a "shape" or a "file", or "vertices" and "faces" among the values)");
    SceneMesh mesh = source.mesh
                         ? SceneMesh{source.mesh->get<PreparedAsset>(object.file->where), {}}
                         : SceneMesh{cache_.shape(object.shape, source.needs), object.shape};
    if (object.arrays) mesh = {arrays_.mesh(source, mesh.asset), {}};
    require_named_materials(object, *mesh.asset);
    return mesh;
}

void SceneSync::sync_object(ObjectSlot& slot,
                            const std::shared_ptr<const RequestedObject>& source) {
    if (slot.source == source) return;
    files_ = nullptr;
    if (!source) {
        scene_.remove(scene_.get(slot.handle).mesh);
        scene_.remove(slot.handle);
        sync_material(slot.overrides, nullptr);
        sync_materials(slot.materials, {});
        sync_materials(slot.part_overrides, {});
        slot.source = nullptr;
        return;
    }

    const ObjectDescription& description = *source->description;
    SceneMesh mesh = mesh_of(*source);
    // Every texture is waited for first, so that a bad one leaves all the object's slots as they
    // were.
    for (const auto& material : source->materials) textures_of(*material);
    for (const auto& material : source->part_overrides) {
        if (material) textures_of(*material);
    }
    MatchedParts parts = match_parts(description, *mesh.asset);
    slot.animation_warning = check_animation(description, *mesh.asset);
    sync_material(slot.overrides, source->material_overrides);
    sync_materials(slot.part_overrides, source->part_overrides);
    slot.parts = std::move(parts);
    sync_materials(slot.materials, source->materials);
    std::vector<std::pair<std::string, Handle<SceneMaterial>>> by_name;
    for (std::size_t i = 0; i < source->materials.size(); ++i) {
        for (const MaterialSpec& own : mesh.asset->materials) {
            if (names_material(description.materials[i]->name, own.name))
                by_name.emplace_back(own.name, *slot.materials[i].handle);
        }
    }
    if (!slot.source) slot.handle = scene_.add(SceneObject{.mesh = scene_.add(mesh)});
    slot.source = source;

    const SceneObject& before = scene_.get(slot.handle);
    scene_.set(before.mesh, std::move(mesh));
    scene_.set(slot.handle,
               {.id = description.id,
                .category = description.category_id,
                .name = description.name,
                .where = description.file ? description.file->where : description.where,
                .mesh = before.mesh,
                .material = source->material ? materials_[*source->material].handle : std::nullopt,
                .material_overrides = slot.overrides.handle,
                .materials = std::move(by_name),
                .parts = parts_of(slot),
                .settings = description.settings,
                .placement = before.placement,
                .motion = before.motion});
}

std::vector<ScenePart> SceneSync::parts_of(const ObjectSlot& slot) const {
    std::vector<ScenePart> parts(slot.parts.edits.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
        for (const std::size_t index : slot.parts.edits[i]) {
            const PartEdit& edit = slot.source->description->parts[index];
            if (edit.category) parts[i].category = edit.category_id;
            if (const std::optional<std::size_t> material = slot.source->part_materials[index])
                parts[i].material = materials_[*material].handle;
            if (const auto& overrides = slot.part_overrides[index].handle)
                parts[i].material_overrides.push_back(*overrides);
        }
    }
    return parts;
}

void SceneSync::sync_objects(const RequestedScene& requested, const Arrangement& arrangement,
                             ObjectPaths& paths) {
    const std::vector<PlacedObject>& placed = requested.description->objects;
    if (!placed.empty())
        objects_.resize(std::max<std::size_t>(objects_.size(), placed.back().description->id + 1));
    std::size_t next = 0;
    for (std::uint32_t id = 0; id < objects_.size(); ++id) {
        if (next == placed.size() || placed[next].description->id != id) {
            sync_object(objects_[id], nullptr);
            continue;
        }
        const std::size_t index = next++;
        const ArrangedObject arranged(placed[index], arrangement);
        if (arranged.is_left_out ||
            (!arranged.move && is_left_out_as_empty(*requested.objects[index]))) {
            sync_object(objects_[id], nullptr);
            continue;
        }
        sync_object(objects_[id], requested.objects[index]);
        sync_pose(objects_[id], placed[index], arranged, paths);
    }
}

void SceneSync::sync_pose(const ObjectSlot& slot, const PlacedObject& placed,
                          const ArrangedObject& arranged, ObjectPaths& paths) {
    Affine placement = arranged.move ? *arranged.move * placed.placement : placed.placement;
    ObjectMotion motion{{}, clock_of(placed, paths.exposure)};
    if (auto through_clip = placement_through_clip(placed, arranged)) {
        const auto [to_object, bounds] = scene_.framing_of(slot.handle);
        const ObjectPath& path =
            paths.by_id[placed.description->id] = {std::move(through_clip), to_object, bounds};
        placement = path.placement(paths.exposure.middle);
        motion.placements = path.within(paths.exposure);
    }
    scene_.set_placement(slot.handle, placement);
    scene_.set_motion(slot.handle, std::move(motion));
}

LightSpec SceneSync::light_in_world(const LightDescription& light, const Affine& to_world) const {
    LightSpec spec = light;
    if (light.rides_on_camera) spec.pose = to_world * spec.pose;
    if (!light.aim) return spec;
    const LightAim& aim = *light.aim;
    Box box;
    for (const ObjectSlot& slot : objects_) {
        if (slot.source && slot.source->description->is_named(aim.object))
            box.add(scene_.box_of(slot.handle));
    }
    if (box.empty())
        throw InputError(aim.where + ": the object " + brief(aim.object) +
                         " is not in this frame's scene");
    if (box.center() == spec.pose.position)
        throw InputError(aim.where + ": the light stands at the centre of that object");
    const Double3 up = light.rides_on_camera ? -to_world.y : Double3{0, 0, 1};
    spec.pose =
        look_at_pose(spec.pose.position, box.center(), up, aim.roll_degrees) * scaling(aim.scale);
    return spec;
}

// A light that rides on the camera gets its slot here, and its values in seen_from.
void SceneSync::sync_lights(const std::vector<LightDescription>& lights) {
    camera_lights_.clear();
    std::uint32_t count = 0;
    for (const LightDescription& light : lights) {
        if (!light.is_enabled) continue;
        if (count == lights_.size()) lights_.push_back(scene_.add(SceneLight{count}));
        if (light.rides_on_camera) {
            camera_lights_.emplace_back(count, light);
        } else {
            scene_.set(lights_[count], {count, light_in_world(light, {})});
        }
        ++count;
    }
    for (; lights_.size() > count; lights_.pop_back()) scene_.remove(lights_.back());
}

void SceneSync::sync_environment(const RequestedScene& requested) {
    const EnvironmentDescription& environment = requested.description->environment;
    auto map = environment.file
                   ? requested.environment->get<EnvironmentMap>(environment.file->where)
                   : nullptr;
    if (environment.image) map = arrays_.map(environment.image);
    auto backdrop = environment.backdrop
                        ? requested.backdrop->get<LoadedTexture>(environment.backdrop->where)
                        : nullptr;
    if (environment.file != environment_file_ || map != environment_map_ ||
        environment.backdrop != backdrop_file_ || backdrop != backdrop_)
        files_ = nullptr;
    backdrop_file_ = environment.backdrop;
    backdrop_ = std::move(backdrop);
    scene_.set_backdrop(backdrop_);
    environment_file_ = environment.file;
    environment_map_ = std::move(map);
    scene_.set_environment(environment, environment_map_);
}

// Textures come first, then meshes, colliders, the map and the backdrop. Of two files with one
// name, the manifest gives the first the bare name.
std::vector<SceneSync::Input> SceneSync::inputs() const {
    std::vector<Input> all;
    const auto add_textures = [&](const MaterialSlot& slot) {
        if (!slot.source) return;
        const std::vector<Handle<SceneTexture>>& textures = scene_.get(*slot.handle).textures;
        const MaterialDescription& material = *slot.source->description;
        for (std::size_t i = 0; i < textures.size(); ++i) {
            Input& input = all.emplace_back(
                Input{&material.textures[i], scene_.get(textures[i]).loaded->hash});
            if (!material.folder_maps.empty())
                input.hash = hash_bytes(material.folder_maps, input.hash);
            if (i == 0) input.warnings.assign(material.warnings.begin(), material.warnings.end());
        }
    };
    for (const MaterialSlot& slot : materials_) add_textures(slot);
    for (const ObjectSlot& slot : objects_) {
        add_textures(slot.overrides);
        std::ranges::for_each(slot.materials, add_textures);
        std::ranges::for_each(slot.part_overrides, add_textures);
    }
    for (const ObjectSlot& slot : objects_) {
        if (!slot.source || !slot.source->mesh) continue;
        const ObjectDescription& object = *slot.source->description;
        const PreparedAsset& asset = *scene_.get(scene_.get(slot.handle).mesh).asset;
        const MaterialEdits* overrides =
            object.material_overrides ? &object.material_overrides->edits : nullptr;
        all.push_back({&*object.file, asset.hash, object.material.has_value(),
                       remaining_warnings(overrides, asset)});
        all.back().warnings.insert(all.back().warnings.end(), slot.parts.warnings.begin(),
                                   slot.parts.warnings.end());
        if (slot.animation_warning) all.back().warnings.emplace_back(*slot.animation_warning);
    }
    for (const ObjectSlot& slot : objects_) {
        if (!slot.source || !slot.source->collider) continue;
        const InputFile& file = slot.source->description->collider.value();
        all.push_back({&file, slot.source->collider->get<PreparedAsset>(file.where)->hash, true});
    }
    if (environment_file_) {
        const std::vector<std::string>& warnings = environment_map_->warnings;
        all.push_back({&*environment_file_,
                       environment_map_->hash,
                       false,
                       {warnings.begin(), warnings.end()}});
    }
    if (backdrop_file_) all.push_back({&*backdrop_file_, backdrop_->hash});
    return all;
}

void SceneSync::record_inputs() {
    const auto files = std::make_shared<SceneInputs>();
    std::set<std::pair<std::string_view, std::string_view>> seen;  // a path and a warning
    file_warnings_.clear();
    for (const auto& [file, hash, is_bare, warnings] : inputs()) {
        if (const std::uint64_t role = role_of(*file, is_bare); !roles_in_header_.contains(role))
            files->listed.push_back(
                {file->name, role, hash, file->use == InputFile::Use::pinned ? file->key : ""});
        // Files of two lists may have one name.
        if (files->hashes.try_emplace(file->name, hash).first->second != hash)
            files->hashes[file->name + " (" + file->key + ")"] = hash;
        for (const std::string_view warning : warnings) {
            if (seen.emplace(file->path.native(), warning).second)
                file_warnings_.push_back(file->name + ": " + std::string(warning));
        }
    }
    files_ = files;
}

StillScene load_still_scene(SceneDescription description, AssetCache& cache) {
    const std::shared_ptr<const RequestedScene> requested =
        SceneRequester(cache).request(std::make_shared<SceneDescription>(std::move(description)));
    SceneSync sync(cache, *requested->description);
    StillScene scene{sync.load(*requested), {}};
    for (const SceneSync::Input& input : sync.inputs())
        scene.hashes_by_key[input.file->key] = input.hash;
    return scene;
}

}  // namespace raymill
