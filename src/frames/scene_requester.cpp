#include "frames/scene_requester.h"

#include "frames/mesh_needs.h"

namespace raymill {

std::shared_ptr<const RequestedScene> SceneRequester::request(
    std::shared_ptr<const SceneDescription> scene) {
    if (scene == last_->description) return last_;
    const auto next = std::make_shared<RequestedScene>();

    for (std::size_t i = 0; i < scene->materials.size(); ++i) {
        const bool is_same =
            i < last_->materials.size() && last_->materials[i]->description == scene->materials[i];
        next->materials.push_back(is_same ? last_->materials[i]
                                          : request_material(scene->materials[i]));
    }
    const bool materials_changed = next->materials != last_->materials;
    if (materials_changed) {
        material_indices_.clear();
        for (std::size_t i = 0; i < scene->materials.size(); ++i)
            material_indices_[scene->materials[i]->name] = i;
    }

    next->objects.reserve(scene->objects.size());
    auto last = last_->objects.begin();
    for (const PlacedObject& placed : scene->objects) {
        const auto& object = placed.description;
        while (last != last_->objects.end() && (*last)->description->id < object->id) ++last;
        const bool is_same = last != last_->objects.end() && (*last)->description == object;
        if (is_same && !(materials_changed && (object->material || !object->parts.empty()))) {
            next->objects.push_back(*last);
        } else {
            next->objects.push_back(request_object(object, *scene, is_same ? *last : nullptr));
        }
    }

    if (const std::optional<InputFile>& file = scene->environment.file)
        next->environment = hold(*file, cache_.request_environment(file->path, use_of(*file)));
    if (const std::optional<InputFile>& file = scene->environment.backdrop)
        next->backdrop = hold(*file, cache_.request_texture(file->path, use_of(*file)));
    next->description = std::move(scene);
    return last_ = next;
}

InputFile::Use SceneRequester::use_of(const InputFile& file) const {
    return file.use == InputFile::Use::transient && transient_files_recur_ ? InputFile::Use::cached
                                                                           : file.use;
}

AssetCache::Future SceneRequester::hold(const InputFile& file, AssetCache::Future future) {
    if (file.use == InputFile::Use::transient) transient_.insert(future);
    return future;
}

std::shared_ptr<const RequestedMaterial> SceneRequester::request_material(
    const std::shared_ptr<const MaterialDescription>& material) {
    RequestedMaterial requested{material, {}};
    for (const InputFile& file : material->textures)
        requested.textures.push_back(hold(file, cache_.request_texture(file.path, use_of(file))));
    return std::make_shared<RequestedMaterial>(std::move(requested));
}

// `last` is the same object as it was requested under other materials, or null.
std::shared_ptr<const RequestedObject> SceneRequester::request_object(
    const std::shared_ptr<const ObjectDescription>& object, const SceneDescription& scene,
    const std::shared_ptr<const RequestedObject>& last) {
    RequestedObject requested{object};

    const auto index_of = [&](const std::optional<std::string>& name) {
        return name ? std::optional(material_indices_.at(*name)) : std::nullopt;
    };
    requested.material = index_of(object->material);
    for (const PartEdit& part : object->parts)
        requested.part_materials.push_back(index_of(part.material));
    requested.needs = mesh_needs_of(*object, scene.has_part_pass,
                                    [&](const std::string& name) -> const MaterialDescription& {
                                        return *scene.materials[material_indices_.at(name)];
                                    });
    if (last && last->material == requested.material && last->needs == requested.needs &&
        last->part_materials == requested.part_materials)
        return last;

    for (const PartEdit& part : object->parts)
        requested.part_overrides.push_back(
            part.material_overrides ? request_material(part.material_overrides) : nullptr);
    if (object->material_overrides)
        requested.material_overrides = request_material(object->material_overrides);
    for (const auto& named : object->materials)
        requested.materials.push_back(request_material(named));
    if (const std::optional<InputFile>& file = object->file)
        requested.mesh = hold(*file, cache_.request_mesh(file->path, use_of(*file), requested.needs,
                                                         !object->material));
    if (const std::optional<InputFile>& file = object->collider)
        requested.collider = hold(*file, cache_.request_mesh(file->path, use_of(*file), {}, false));
    return std::make_shared<RequestedObject>(std::move(requested));
}

}  // namespace raymill
