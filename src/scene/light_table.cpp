#include "scene/light_table.h"

#include <numeric>

#include "kernels/geometry/surface.h"
#include "scene/convert.h"
#include "scene/distribution.h"

namespace raymill {
namespace {

Light triangle_light(const Instance& instance, const Triangle& triangle, const Material& material) {
    const Corners corners = corners_of(triangle);
    const Vec3 normal = normalize(cross(corners.b - corners.a, corners.c - corners.a));
    const Vec3 world_normal = transposed_times(instance.entry.world_to_mesh, normal);
    const Vec3 farthest =
        maximum(maximum(absolute(corners.a), absolute(corners.b)), absolute(corners.c));
    // Doubled, since the point on the light is itself put together from rounded vectors.
    const float error = 2 * plane_error(corners, normal, round_trip_error(instance, farthest));

    Light light{};
    light.kind = LightKind::triangle;
    light.position = instance.mesh_to_world * corners.a + instance.entry.position;
    light.ab = instance.mesh_to_world * (corners.b - corners.a);
    light.ac = instance.mesh_to_world * (corners.c - corners.a);
    light.area = static_cast<float>(length(cross(to_double(light.ab), to_double(light.ac))) / 2);
    light.normal = normalize(world_normal);
    light.clearance = error / length(world_normal);
    light.emission = material.emission;
    light.double_sided = material.double_sided;
    light.density = emitted_power(material);
    return light;
}

Light point_light(const LightDescription& description, Double3 origin) {
    Light light{};
    light.kind = LightKind::point;
    light.position = to_float(description.position - origin);
    light.emission = to_float(description.intensity);
    return light;
}

}  // namespace

void add_light_table(const std::vector<LightDescription>& lights, FlatScene& scene) {
    std::vector<double> powers;
    const auto add = [&](const Light& light, double power) {
        if (power <= 0) return;
        scene.lights.push_back(light);
        powers.push_back(power);
    };
    for (const LightDescription& description : lights) {
        const Light light = point_light(description, scene.origin);
        add(light, 4.0 * kPi * average(light.emission));
    }
    for (std::size_t i = 0; i < scene.instances.size(); ++i) {
        const Material& material = scene.materials[scene.instances[i].material];
        if (emitted_power(material) == 0) continue;
        for (const Triangle& triangle : scene.instance_meshes[i]->triangles) {
            const Light light = triangle_light(scene.instances[i], triangle, material);
            add(light, static_cast<double>(light.area) * light.density);
        }
    }

    // A map's power depends on the size of the scene, which one large floor makes meaningless. So
    // it gets half of the samples, and the lights share the rest by their power.
    const double local_power = std::accumulate(powers.begin(), powers.end(), 0.0);
    if (scene.environment_map && !scene.environment_map->is_black &&
        largest(scene.environment.color) > 0) {
        scene.environment_chance = powers.empty() ? 1 : 0.5f;
        Light sky{};
        sky.kind = LightKind::environment;
        add(sky, powers.empty() ? 1 : local_power);
    }
    if (local_power > 0) {
        scene.chance_per_power = static_cast<float>((1 - scene.environment_chance) / local_power);
    }
    for (Light& light : scene.lights) light.density *= scene.chance_per_power;
    scene.light_starts = cumulative_starts(powers);
}

}  // namespace raymill
