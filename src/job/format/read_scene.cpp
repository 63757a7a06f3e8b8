#include "job/format/read_scene.h"

#include "job/format/read_material.h"

namespace raymill {
namespace {

void read_source(const JobNode& node, const JobNode& objects, ObjectDescription& object) {
    node.exclude("shape", "file");
    if (node.has("file")) {
        object.file = node["file"].file();
    } else if (node.has("shape")) {
        object.shape = node["shape"].choice<Shape>({"rectangle", "cube", "sphere"});
    } else if (node.sources().takes_arrays) {
        object.lacks_mesh = true;
    } else {
        std::vector<std::string> others = objects.keys();
        std::erase(others, node.key());
        const std::string hint = suggestion(node.key(), others);
        node.fail(R"(needs a "shape" or a "file")" + (hint.starts_with("; did") ? hint : ""));
    }
}

ObjectSettings read_object_settings(const JobNode& node) {
    ObjectSettings settings;
    if (node.has("up")) settings.y_up = node["up"].text() == "y";
    if (node.has("smooth")) settings.smooth = node["smooth"].boolean();
    settings.normalize = node["normalize"].boolean();
    if (node.has("object_to_world")) {  // The matrix starts from the file's own coordinates.
        settings.y_up = false;
        settings.normalize = false;
    }
    settings.file_lights = node["lights"].boolean();
    settings.file_emission = node["emission"].boolean();
    settings.shadow_catcher = node["shadow_catcher"].boolean();
    settings.cull_back_faces = node["cull_back_faces"].boolean();
    return settings;
}

AnimationChoice read_animation(const JobNode& object) {
    const JobNode node = object["animation"];
    if (!object.has("file")) node.fail(R"(needs a "file" that has animations)");
    return node.json().is_string() ? AnimationChoice{node.text(), 0}
                                   : AnimationChoice{"", node.integer()};
}

std::uint32_t read_category(const JobNode& node, const CategoryIds& categories) {
    if (categories.contains(node.text())) return categories.at(node.text());
    std::vector<std::string> names;
    for (const auto& entry : categories) names.push_back(entry.first);
    node.fail(brief(node.json()) + " is not among the job's categories" +
              suggestion(node.text(), names));
}

std::string read_material_name(const JobNode& node, const std::vector<std::string>& materials) {
    std::string name = node.text();
    if (!std::ranges::binary_search(materials, name))
        node.fail("no material is named " + brief(name) + suggestion(name, materials));
    return name;
}

// A plain name is more particular than a pattern, so it comes later.
void read_parts(const JobNode& parts, const SceneNames& names, NumberSlots& slots,
                ObjectValues& object) {
    std::vector<JobNode> nodes = parts.entries();
    std::stable_partition(nodes.begin(), nodes.end(),
                          [](const JobNode& node) { return is_part_pattern(node.key()); });
    object.part_overrides.resize(nodes.size());  // The slots point into the list.
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const JobNode& node = nodes[i];
        PartEdit& part = object.description.parts.emplace_back(PartEdit{node.key(), node.where()});
        if (node.has("category")) {
            part.category = node["category"].text();
            part.category_id = read_category(node["category"], names.categories);
        }
        if (node.has("material"))
            part.material = read_material_name(node["material"], names.materials);
        if (node.has("enabled")) part.enabled = node["enabled"].boolean();
        if (node.has("material_overrides"))
            read_material(node["material_overrides"], slots, object.part_overrides[i].emplace());
    }
}

}  // namespace

void read_object(const JobNode& node, const SceneNames& names, NumberSlots& slots,
                 ObjectValues& object) {
    if (node.has("count"))
        node["count"].fail("can be given only in the job's scene, or by a parameter of its own");
    read_pose(node, slots, object.pose);
    object.is_enabled = node["enabled"].boolean();
    if (!object.is_enabled) return;

    ObjectDescription& description = object.description;
    description.name = node.key();
    description.group = node.sources().group_of(node.key());
    description.where = node.where();
    description.settings = read_object_settings(node);
    read_source(node, names.objects, description);
    read_place_and_physics(node, names, object.has_keyed_pose, description);
    if (node.has("animation")) description.animation = read_animation(node);
    if (node.has("animation_time")) slots.read(node["animation_time"], object.animation_time);
    if (node.has("category")) {
        description.category = node["category"].text();
        description.category_id = read_category(node["category"], names.categories);
    }
    if (node.has("material_overrides")) {
        object.material_overrides = std::make_unique<MaterialDescription>();
        read_material(node["material_overrides"], slots, *object.material_overrides);
    }
    if (node.has("material"))
        description.material = read_material_name(node["material"], names.materials);
    if (node.has("parts")) read_parts(node["parts"], names, slots, object);
    node.exclude("material", "materials");
    const std::vector<JobNode> own =
        node.has("materials") ? node["materials"].entries() : std::vector<JobNode>{};
    object.materials.resize(own.size());  // The slots point into the list, so it must not grow.
    for (std::size_t i = 0; i < own.size(); ++i) {
        object.materials[i].name = own[i].key();
        read_material(own[i], slots, object.materials[i]);
    }
}

std::shared_ptr<const ObjectDescription> ObjectValues::described() const {
    auto whole = std::make_shared<ObjectDescription>(description);
    if (material_overrides)
        whole->material_overrides = std::make_shared<MaterialDescription>(*material_overrides);
    for (const MaterialDescription& material : materials)
        whole->materials.push_back(std::make_shared<MaterialDescription>(material));
    for (std::size_t i = 0; i < part_overrides.size(); ++i) {
        if (const std::optional<MaterialDescription>& overrides = part_overrides[i])
            whole->parts[i].material_overrides = std::make_shared<MaterialDescription>(*overrides);
    }
    return whole;
}

void read_environment(const JobNode& node, NumberSlots& slots, EnvironmentValues& environment) {
    node.exclude("file", "color");
    EnvironmentDescription& description = environment.description;
    if (node.has("file")) {
        description.file = node["file"].file();
        description.color = {1, 1, 1};
    }
    if (node.has("color")) slots.read(node["color"], description.color);
    slots.read(node["strength"], environment.strength);
    slots.read(node["rotation"], description.rotation_degrees);
    description.visible = node["visible"].boolean();
    if (node.has("backdrop")) description.backdrop = node["backdrop"].file();
}

}  // namespace raymill
