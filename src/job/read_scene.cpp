#include "job/read_scene.h"

#include "base/file.h"
#include "job/grammar.h"

namespace raymill {
namespace {

MaterialDescription read_material(const JobNode& node) {
    return {.base_color = node["base_color"].vector(),
            .emission = node["emission"].vector(),
            .metallic = node["metallic"].number(),
            .roughness = node["roughness"].number(),
            .specular = node["specular"].number(),
            .ior = node["ior"].number(),
            .transmission = node["transmission"].number(),
            .thin = node["thin"].boolean(),
            .double_sided = node["double_sided"].boolean()};
}

MaterialDescription material_of(const JobNode& object, const JobNode& materials) {
    if (!object.has("material")) {
        const Sources none;
        const Json defaults = check(material_rule(), Json::object(), {}, none);
        return read_material({defaults, {}, none});
    }
    const std::string name = object["material"].text();
    if (!materials.has(name)) {
        std::vector<std::string> known;
        for (const JobNode& material : materials.entries()) known.push_back(material.key());
        object["material"].fail("no material is named " + brief(name) + suggestion(name, known));
    }
    return read_material(materials[name]);
}

bool is_y_up_by_default(const std::filesystem::path& file) {
    const std::string extension = lowercase_extension(file);
    return extension == ".gltf" || extension == ".glb" || extension == ".obj";
}

ObjectDescription read_object(const JobNode& node, const JobNode& materials) {
    ObjectDescription object;
    object.name = node.key();
    object.where = node.where();
    node.exclude("shape", "file");
    if (node.has("file")) {
        object.file = node["file"].file();
        object.y_up = is_y_up_by_default(object.file->path);
    } else if (node.has("shape")) {
        const std::string shape = node["shape"].text();
        object.shape = shape == "cube"     ? Shape::cube
                       : shape == "sphere" ? Shape::sphere
                                           : Shape::rectangle;
    } else {
        node.fail(R"(needs a "shape" or a "file")");
    }
    if (node.has("up")) object.y_up = node["up"].text() == "y";
    if (node.has("smooth")) object.smooth = node["smooth"].boolean();
    if (node.has("category")) object.category = node["category"].text();
    object.material = material_of(node, materials);
    object.normalize = node["normalize"].boolean();

    const Affine scale = scaling(node["scale"].vector());
    if (!scale.is_invertible()) {
        node["scale"].fail("must not be 0, nor a billion times smaller on one axis than another");
    }
    object.placement =
        translation(node["position"].vector()) * euler_rotation(node["rotation"].vector()) * scale;
    return object;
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

SceneDescription read_scene(const JobNode& scene) {
    SceneDescription result;
    for (const JobNode& object : scene["objects"].entries()) {
        result.objects.push_back(read_object(object, scene["materials"]));
    }
    for (const JobNode& light : scene["lights"].entries()) {
        result.lights.push_back(
            {light["position"].vector(), light["color"].vector() * light["intensity"].number()});
    }
    result.environment = read_environment(scene["environment"]);
    return result;
}

}  // namespace raymill
