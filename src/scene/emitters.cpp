#include "scene/emitters.h"

#include "base/parallel.h"
#include "base/profile_range.h"
#include "bvh/convert.h"
#include "kernels/geometry/surface.h"

namespace raymill {
namespace {

// A mesh keeps this many estimates, and then drops the oldest.
constexpr std::size_t kMostEstimatesOfMesh = 16;

constexpr std::size_t kSamplesPerBatch = 8192;

Light triangle_light(const Instance& instance, const Triangle& triangle) {
    Light light{};
    light.kind = LightKind::triangle;
    place_triangle(light, instance, triangle);
    light.area = static_cast<float>(length(cross(to_double(light.ab), to_double(light.ac))) / 2);
    return light;
}

const Texture* texture_of(const MaterialTable& materials, uint32_t material, Property property) {
    const Coverage& coverage = materials.details[material].coverage;
    const uint32_t bit = 1u << static_cast<uint32_t>(property);
    if ((coverage.textured & bit) == 0) return nullptr;
    return &materials.textures[coverage.first_texture + count_bits(coverage.textured & (bit - 1))];
}

const FloatArray* array_of(const MaterialTable& materials, uint32_t material, Property property) {
    const Texture* texture = texture_of(materials, material, property);
    if (texture == nullptr) return nullptr;
    return materials.texture_arrays[static_cast<std::size_t>(texture - materials.textures.data())]
        .get();
}

// The host cannot read a caller's array, so the array's mean stands for it on every triangle.
bool emission_varies(const MaterialTable& materials, uint32_t material) {
    for (const Property property : {Property::emission, Property::opacity}) {
        if (array_of(materials, material, property) != nullptr) return false;
    }
    return materials.details[material].coverage.alpha_cutoff != 0 ||
           texture_of(materials, material, Property::emission) != nullptr;
}

// A mesh of few triangles gets more points on each. A glow that the points miss is still found by
// the BSDF's samples.
uint32_t samples_per_triangle(const PreparedMesh& mesh) {
    return static_cast<uint32_t>(std::clamp<std::size_t>(200'000 / mesh.triangles.size(), 8, 1024));
}

Vec3 mean_emission_factor(const GeometryTable& geometry, const MaterialTable& materials,
                          uint32_t instance, uint32_t triangle) {
    const uint32_t samples = samples_per_triangle(geometry.mesh_of(instance));
    const Geometry geometry_view = geometry.unposed_view();
    const Materials materials_view = materials.view();
    Double3 total;
    for (uint32_t i = 0; i < samples; ++i) {
        const Vec2 at = sample_triangle(to_unit(Sampler(0, triangle, i).pair(0)));
        const MaterialLookup lookup(materials_view, geometry_view,
                                    {instance, triangle, {1 - at.x - at.y, at.x, at.y}});
        total = total + to_double(lookup.emission_texel() * lookup.opacity());
    }
    return to_float(total * (1.0 / samples));
}

}  // namespace

EmissionCache::Estimate EmissionCache::inputs_of(const GeometryTable& geometry,
                                                 const MaterialTable& materials,
                                                 uint32_t instance) {
    Estimate result;
    const auto note = [&](auto... values) {
        (result.inputs.push_back(static_cast<double>(values)), ...);
    };
    for (const uint32_t slot : geometry.mesh_of(instance).used_materials) {
        const uint32_t material = geometry.material_in_slot(geometry.instances[instance], slot);
        const bool emits = materials.layout.emits[material];
        const bool varies = emits && emission_varies(materials, material);
        note(emits, varies);
        if (!varies) continue;
        const Coverage& coverage = materials.details[material].coverage;
        note(coverage.opacity, coverage.alpha_cutoff, coverage.vertex_colors);
        for (const Property property : {Property::emission, Property::opacity}) {
            const Texture* texture = texture_of(materials, material, property);
            note(texture != nullptr);
            if (texture == nullptr) continue;
            for (const Vec3 row : {texture->u_row, texture->v_row}) note(row.x, row.y, row.z);
            note(texture->wrap_u, texture->wrap_v, texture->nearest, texture->srgb, texture->uv_set,
                 texture->channel);
            result.images.push_back(
                materials
                    .texture_images[static_cast<std::size_t>(texture - materials.textures.data())]);
        }
    }
    return result;
}

std::vector<EmissionCache::EmissiveTriangle> EmissionCache::estimate(const GeometryTable& geometry,
                                                                     const MaterialTable& materials,
                                                                     uint32_t instance) {
    const PreparedMesh& mesh = geometry.mesh_of(instance);
    std::vector<EmissiveTriangle> triangles;
    std::vector<std::size_t> varying;  // indices of the triangles that must be sampled
    for (uint32_t triangle = 0; triangle < mesh.triangles.size(); ++triangle) {
        const uint32_t slot = mesh.materials.empty() ? 0 : mesh.materials[triangle];
        const uint32_t material = geometry.material_in_slot(geometry.instances[instance], slot);
        if (!materials.layout.emits[material] || !mesh.is_original(triangle)) continue;
        if (emission_varies(materials, material)) varying.push_back(triangles.size());
        triangles.push_back({triangle, slot, splat(1)});
    }
    // All frames wait behind this estimate, so it uses every core.
    const std::size_t batch = kSamplesPerBatch / samples_per_triangle(mesh);
    parallel_for((varying.size() + batch - 1) / batch, [&](std::size_t index) {
        for (std::size_t i = index * batch; i < std::min((index + 1) * batch, varying.size());
             ++i) {
            EmissiveTriangle& each = triangles[varying[i]];
            each.mean = mean_emission_factor(geometry, materials, instance, each.triangle);
        }
    });
    std::erase_if(triangles,
                  [](const EmissiveTriangle& each) { return !(largest(each.mean) > 0); });
    triangles.shrink_to_fit();
    return triangles;
}

std::shared_ptr<const std::vector<EmissionCache::EmissiveTriangle>> EmissionCache::triangles_of(
    const GeometryTable& geometry, const MaterialTable& materials, uint32_t instance) {
    Estimate wanted = inputs_of(geometry, materials, instance);
    std::deque<Estimate>& known = meshes_[geometry.meshes[geometry.instance_meshes[instance]]];
    const auto is_same = [](const auto& a, const auto& b) { return a.lock() == b.lock(); };
    for (const Estimate& each : known) {
        if (each.inputs == wanted.inputs && std::ranges::equal(each.images, wanted.images, is_same))
            return each.triangles;
    }
    const ProfileRange range("estimate emission");
    wanted.triangles =
        std::make_shared<std::vector<EmissiveTriangle>>(estimate(geometry, materials, instance));
    ++estimates_;
    if (known.size() == kMostEstimatesOfMesh) known.pop_front();
    return known.emplace_back(std::move(wanted)).triangles;
}

std::vector<WeighedLight> EmissionCache::list_emitters(const GeometryTable& geometry,
                                                       const MaterialTable& materials) {
    std::erase_if(meshes_, [](const auto& entry) { return entry.first.expired(); });
    std::vector<WeighedLight> emitters;
    if (geometry.emitter_slots == 0) return emitters;
    for (uint32_t i = 0; i < geometry.instances.size(); ++i) {
        const Instance& instance = geometry.instances[i];
        if (instance.first_emitter == kNoEmitters) continue;
        const auto triangles = triangles_of(geometry, materials, i);
        for (const auto& [triangle, slot, mean] : *triangles) {
            const uint32_t index = geometry.material_in_slot(instance, slot);
            const Coverage& coverage = materials.details[index].coverage;
            Light light = triangle_light(instance, geometry.triangle_of(i, triangle));
            light.emission = materials.bases[index].emission;
            light.double_sided = materials.bases[index].double_sided;
            light.textured = coverage.textured != 0 || coverage.alpha_cutoff != 0;
            light.instance = i;
            light.triangle = triangle;
            const double sides = light.double_sided ? 2 : 1;
            const FloatArray* array = array_of(materials, index, Property::emission);
            const Vec3 texel = array != nullptr ? splat(array->mean) : mean;
            const PropertyParameters& own = materials.parameters[index].emission;
            emitters.push_back({light, kPi * sides * light.area * average(light.emission * texel),
                                std::max(own.factor, own.texture),
                                sides * light.area * average(mean)});
        }
    }
    return emitters;
}

}  // namespace raymill
