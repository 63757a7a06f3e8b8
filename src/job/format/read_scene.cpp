#include "job/format/read_scene.h"

#include "job/format/read_light.h"
#include "job/format/read_material.h"

namespace raymill {
namespace {

void read_source(const JobNode& node, const JobNode& objects, ObjectDescription& object) {
    node.exclude("shape", "file");
    if (node.has("file")) {
        object.file = node["file"].file();
    } else if (node.has("shape")) {
        object.shape = node["shape"].choice<Shape>({"rectangle", "cube", "sphere"});
    } else {
        std::vector<std::string> others = objects.keys();
        std::erase(others, node.key());
        const std::string hint = suggestion(node.key(), others);
        node.fail(R"(needs a "shape" or a "file")" + (hint.starts_with("; did") ? hint : ""));
    }
}

ObjectDescription read_object(const JobNode& node) {
    ObjectDescription object;
    object.name = node.key();
    object.where = node.where();
    if (node.has("up")) object.y_up = node["up"].text() == "y";
    if (node.has("smooth")) object.smooth = node["smooth"].boolean();
    if (node.has("category")) object.category = node["category"].text();
    object.normalize = node["normalize"].boolean();
    object.file_lights = node["lights"].boolean();
    object.file_emission = node["emission"].boolean();
    object.shadow_catcher = node["shadow_catcher"].boolean();
    object.cull_back_faces = node["cull_back_faces"].boolean();

    const Affine scale = scaling(node["scale"].vector());
    if (!scale.is_invertible()) {
        node["scale"].fail("must not be 0, nor a billion times smaller on one axis than another");
    }
    object.placement =
        translation(node["position"].vector()) * euler_rotation(node["rotation"].vector()) * scale;
    return object;
}

std::uint32_t read_category(const JobNode& node, const CategoryIds& categories) {
    if (categories.contains(node.text())) return categories.at(node.text());
    std::vector<std::string> names;
    for (const auto& entry : categories) names.push_back(entry.first);
    node.fail(brief(node.json()) + " is not among the job's categories" +
              suggestion(node.text(), names));
}

EnvironmentDescription read_environment(const JobNode& node) {
    node.exclude("file", "color");
    EnvironmentDescription environment;
    if (node.has("file")) {
        environment.file = node["file"].file();
        environment.color = {1, 1, 1};
    }
    if (node.has("color")) environment.color = node["color"].vector();
    environment.color = environment.color * node["strength"].number();
    environment.rotation_degrees = node["rotation"].number();
    environment.visible = node["visible"].boolean();
    return environment;
}

}  // namespace

SceneDescription read_scene(const JobNode& scene, const CategoryIds& categories) {
    SceneDescription result;
    std::map<std::string, MaterialSpec> materials;
    for (const JobNode& node : scene["materials"].entries()) {
        MaterialSpec& material = materials[node.key()];
        for (const MaterialEdit& edit : read_material(node, result.textures)) edit(material);
    }
    std::uint32_t id = 0;
    for (const JobNode& node : scene["objects"].entries()) {
        ++id;
        if (!node["enabled"].boolean()) continue;
        ObjectDescription& object = result.objects.emplace_back(read_object(node));
        object.id = id;
        read_source(node, scene["objects"], object);
        if (object.category) object.category_id = read_category(node["category"], categories);
        if (node.has("material_overrides"))
            object.material_overrides = read_material(node["material_overrides"], result.textures);
        if (!node.has("material")) continue;
        const std::string name = node["material"].text();
        if (!materials.contains(name)) {
            node["material"].fail("no material is named " + brief(name) +
                                  suggestion(name, scene["materials"].keys()));
        }
        object.material = materials[name];
    }
    for (const JobNode& light : scene["lights"].entries())
        result.lights.push_back(read_light(light));
    result.environment = read_environment(scene["environment"]);
    return result;
}

}  // namespace raymill
