#include "model/scene_description.h"

#include <algorithm>

namespace raymill {
namespace {

bool varies(const InputFile& file) { return file.use != InputFile::Use::pinned; }

// The result lists the material's fixed textures, and changes no property.
std::shared_ptr<const MaterialDescription> fixed_textures_of(const MaterialDescription& material) {
    MaterialDescription result{material.name, {}, material.textures};
    std::erase_if(result.textures, varies);
    return std::make_shared<MaterialDescription>(std::move(result));
}

}  // namespace

bool has_varying_files(const SceneDescription& scene) {
    const auto material_varies = [](const std::shared_ptr<const MaterialDescription>& material) {
        return material && std::ranges::any_of(material->textures, varies);
    };
    const auto object_varies = [&](const PlacedObject& placed) {
        const ObjectDescription& object = *placed.description;
        return (object.file && varies(*object.file)) || material_varies(object.material_overrides);
    };
    return std::ranges::any_of(scene.materials, material_varies) ||
           std::ranges::any_of(scene.objects, object_varies) ||
           (scene.environment.file && varies(*scene.environment.file));
}

void for_each_file(const SceneDescription& scene,
                   const std::function<void(const InputFile&, bool is_bare)>& visit) {
    const auto visit_textures = [&](const std::shared_ptr<const MaterialDescription>& material) {
        if (!material) return;
        for (const InputFile& file : material->textures) visit(file, false);
    };
    std::ranges::for_each(scene.materials, visit_textures);
    for (const PlacedObject& placed : scene.objects) {
        const ObjectDescription& object = *placed.description;
        if (object.file) visit(*object.file, object.material.has_value());
        visit_textures(object.material_overrides);
    }
    if (scene.environment.file) visit(*scene.environment.file, false);
}

SceneDescription fixed_part(const SceneDescription& scene) {
    SceneDescription fixed{.lights = scene.lights};
    for (const auto& material : scene.materials) {
        const bool is_fixed = std::ranges::none_of(material->textures, varies);
        fixed.materials.push_back(is_fixed ? material : fixed_textures_of(*material));
    }
    for (const PlacedObject& object : scene.objects) {
        ObjectDescription description = *object.description;
        const bool stays = !description.file || !varies(*description.file);
        auto& overrides = description.material_overrides;
        if (overrides && (!stays || std::ranges::any_of(overrides->textures, varies))) {
            fixed.materials.push_back(fixed_textures_of(*overrides));
            overrides = nullptr;
        }
        if (stays)
            fixed.objects.push_back(
                {std::make_shared<ObjectDescription>(std::move(description)), object.placement});
    }
    if (!scene.environment.file || !varies(*scene.environment.file))
        fixed.environment = scene.environment;
    return fixed;
}

}  // namespace raymill
