#include "scene/emitters.h"

#include "kernels/geometry/surface.h"
#include "loader/convert.h"

namespace raymill {
namespace {

// Emitters beyond this many triangles are found by the BSDF's samples alone, with more noise.
constexpr std::size_t kMostListedTriangles = 16'000'000;

Light triangle_light(const Instance& instance, const Triangle& triangle) {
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
    return light;
}

// An estimate, from more points where there are few triangles. A glow that it misses is still
// found by the BSDF's samples.
double mean_emission(const SceneView& view, const Light& light, std::size_t triangles_in_mesh) {
    if (!light.textured) return average(light.emission);
    const auto samples =
        static_cast<uint32_t>(std::clamp<std::size_t>(200'000 / triangles_in_mesh, 8, 1024));
    double total = 0;
    for (uint32_t i = 0; i < samples; ++i) {
        const Vec2 point = sample_triangle(to_unit(Sampler(0, light.triangle, i).pair(0)));
        total += average(textured_emission(view.materials, view.geometry, light, point));
    }
    return total / samples;
}

}  // namespace

std::vector<WeighedLight> list_emitters(FlatScene& scene) {
    std::vector<WeighedLight> emitters;
    const auto emits = [](const Material& material) { return largest(material.emission) > 0; };
    if (std::none_of(scene.materials.begin(), scene.materials.end(), emits)) return emitters;

    const SceneView view = host_view(scene);
    for (uint32_t i = 0; i < scene.instances.size(); ++i) {
        Instance& instance = scene.instances[i];
        const PreparedMesh& mesh = *scene.instance_meshes[i];
        const auto emits_slot = [&](uint32_t slot) {
            return emits(scene.materials[instance.first_material + slot]);
        };
        if (std::none_of(mesh.used_materials.begin(), mesh.used_materials.end(), emits_slot) ||
            scene.emitter_densities.size() > kMostListedTriangles) {
            continue;
        }
        instance.first_emitter = static_cast<uint32_t>(scene.emitter_densities.size());
        scene.emitter_densities.resize(scene.emitter_densities.size() + mesh.triangles.size());
        for (uint32_t triangle = 0; triangle < mesh.triangles.size(); ++triangle) {
            const uint32_t index = material_of(instance, triangle);
            const Material& material = scene.materials[index];
            if (!emits(material) || !mesh.is_original(triangle)) continue;
            const Coverage& coverage = scene.material_details[index].coverage;
            Light light = triangle_light(instance, mesh.triangles[triangle]);
            light.emission = material.emission;
            light.double_sided = material.double_sided;
            light.textured = coverage.textured != 0 || coverage.alpha_cutoff != 0;
            light.instance = i;
            light.triangle = triangle;
            const double sides = light.double_sided ? 2 : 1;
            emitters.push_back({light, kPi * sides * light.area *
                                           mean_emission(view, light, mesh.triangles.size())});
        }
    }
    return emitters;
}

}  // namespace raymill
