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

bool has_place_rules(const SceneDescription& scene) {
    return std::ranges::any_of(scene.objects, [](const PlacedObject& object) {
        return object.description->place.has_value();
    });
}

bool has_dynamics(const SceneDescription& scene) {
    return scene.clip_seconds > 0 &&
           std::ranges::any_of(scene.objects, [](const PlacedObject& object) {
               return object.description->dynamic.has_value();
           });
}

SceneDescription frozen(SceneDescription scene) {
    scene.exposure = {};
    scene.clip_seconds = 0;
    for (PlacedObject& object : scene.objects) object.curves = nullptr;
    return scene;
}

bool has_varying_files(const SceneDescription& scene) {
    bool found = false;
    for_each_file(scene,
                  [&](const InputFile& file, bool /*is_bare*/) { found = found || varies(file); });
    return found;
}

void for_each_file(const SceneDescription& scene,
                   const std::function<void(const InputFile&, bool is_bare)>& visit) {
    const auto visit_textures = [&](const MaterialDescription& material) {
        for (const InputFile& file : material.textures) visit(file, false);
    };
    for (const auto& material : scene.materials) visit_textures(*material);
    for (const PlacedObject& placed : scene.objects) {
        const ObjectDescription& object = *placed.description;
        if (object.file) visit(*object.file, object.material.has_value());
        if (object.collider) visit(*object.collider, true);
        object.for_each_edit(visit_textures);
    }
    if (scene.environment.file) visit(*scene.environment.file, false);
    if (scene.environment.backdrop) visit(*scene.environment.backdrop, false);
}

SceneDescription fixed_part(const SceneDescription& scene) {
    SceneDescription fixed{.lights = scene.lights, .has_part_pass = scene.has_part_pass};
    std::erase_if(fixed.lights,
                  [](const LightDescription& light) { return light.aim.has_value(); });
    for (const auto& material : scene.materials) {
        const bool is_fixed = std::ranges::none_of(material->textures, varies);
        fixed.materials.push_back(is_fixed ? material : fixed_textures_of(*material));
    }
    for (const PlacedObject& object : scene.objects) {
        ObjectDescription description = *object.description;
        description.place.reset();
        description.collider.reset();
        const bool stays = !description.file || !varies(*description.file);
        const auto leaves = [&](const std::shared_ptr<const MaterialDescription>& edits) {
            if (!edits || (stays && std::ranges::none_of(edits->textures, varies))) return false;
            MaterialDescription nameless = *edits;
            nameless.name.clear();
            fixed.materials.push_back(fixed_textures_of(nameless));
            return true;
        };
        if (leaves(description.material_overrides)) description.material_overrides = nullptr;
        std::erase_if(description.materials, leaves);
        for (PartEdit& part : description.parts) {
            if (leaves(part.material_overrides)) part.material_overrides = nullptr;
        }
        if (stays)
            fixed.objects.push_back(
                {std::make_shared<ObjectDescription>(std::move(description)), object.placement});
    }
    fixed.environment = scene.environment;
    for (std::optional<InputFile>* file : {&fixed.environment.file, &fixed.environment.backdrop}) {
        if (*file && varies(**file)) file->reset();
    }
    return fixed;
}

}  // namespace raymill
