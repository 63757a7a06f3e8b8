#include "scene/interior_features.h"

#include <numbers>

#include "bvh/convert.h"

namespace raymill {
namespace {

// An emitter is a lamp if it is this many times as bright as the sky. Anything dimmer is a glow,
// which lights little beyond itself.
constexpr double kLampContrast = 2;

// Panes count as windows if they cover this share of the sphere around the scene. Windows are flat,
// and so have few faces, unlike a lampshade or a bottle.
constexpr double kLeastWindowShare = 0.002;
constexpr std::size_t kMostWindowFaces = 1000;

// A solid may be within another if that one's box holds this share of its own.
constexpr double kLeastNestedShare = 0.6;
constexpr std::size_t kMostComparedSolids = 256;

bool has_lamp(std::span<const WeighedLight> emitters, double sky_radiance) {
    return std::ranges::any_of(emitters, [&](const WeighedLight& each) {
        return each.power > kLampContrast * sky_radiance * std::numbers::pi * each.light.area;
    });
}

// One panel, or one small lamp, brings about the same share of its power to every point. A few
// large emitters, such as glowing walls, are found well by the BSDF's samples.
bool are_spread_out(std::span<const WeighedLight> emitters, double radius) {
    Box box;
    double least_area = Box::kInfinity;
    for (const WeighedLight& each : emitters) {
        const Light& light = each.light;
        for (const Vec3 edge : {Vec3{}, light.ab, light.ac})
            box.add(to_double(light.position + edge));
        least_area = std::min<double>(least_area, light.area);
    }
    const double diagonal = length(box.size());
    return diagonal > radius / 4 && least_area < diagonal * diagonal / 32;
}

bool has_windows(const GeometryTable& geometry, const MaterialTable& materials) {
    double area = 0;
    for (std::size_t i = 0; i < geometry.instances.size(); ++i) {
        const Instance& instance = geometry.instances[i];
        const PreparedMesh& mesh = geometry.mesh_of(i);
        const auto axis = [&](uint32_t k) {
            return to_double(instance.mesh_to_world * unit_vector(k % 3));
        };
        for (std::size_t k = 0; k < mesh.used_materials.size(); ++k) {
            const uint32_t material = geometry.material_in_slot(instance, mesh.used_materials[k]);
            const MaterialExtent& extent = mesh.material_extents[k];
            if (!materials.details[material].is_pane || extent.faces > kMostWindowFaces) continue;
            const auto stretch = [&](uint32_t first) {
                return length(cross(axis(first), axis(first + 1)));
            };
            area += extent.area * std::max({stretch(0), stretch(1), stretch(2)});
        }
    }
    return area > kLeastWindowShare * 4 * std::numbers::pi * geometry.radius * geometry.radius;
}

bool holds_most_of(const Box& outer, const Box& inner) {
    double share = 1;
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const double common = std::min(outer.high[axis], inner.high[axis]) -
                              std::max(outer.low[axis], inner.low[axis]);
        if (common < 0) return false;
        if (inner.size()[axis] > 0) share *= common / inner.size()[axis];
    }
    return share >= kLeastNestedShare;
}

// A straw may stand far out of its drink, so solids of different glasses need only overlap.
bool has_nested_solids(const GeometryTable& geometry, const MaterialTable& materials) {
    std::vector<std::size_t> solids;
    for (std::size_t i = 0; i < materials.solid_counts.size(); ++i) {
        if (materials.solid_counts[i] > 1) return true;
        if (materials.solid_counts[i] == 1) solids.push_back(i);
    }
    if (solids.size() > kMostComparedSolids) return true;
    const std::vector<std::uint32_t>& blocks = materials.layout.first_materials;
    for (const std::size_t outer : solids) {
        for (const std::size_t inner : solids) {
            const Box &a = geometry.boxes[outer], &b = geometry.boxes[inner];
            if (inner != outer &&
                (blocks[inner] != blocks[outer] ? a.overlaps(b) : holds_most_of(a, b)))
                return true;
        }
    }
    return false;
}

}  // namespace

// Paths find the sky and glowing surfaces through glass by themselves. So without other lights,
// panes change the noise alone.
KernelFeatures interior_features(const SceneSnapshot& scene, std::span<const WeighedLight> emitters,
                                 const std::vector<LightSpec>& lights, double sky_radiance) {
    const GeometryTable& geometry = *scene.geometry;
    const MaterialTable& materials = *scene.materials;
    const bool has_lamps = has_lamp(emitters, sky_radiance);
    const auto local =
        std::ssize(lights) - std::ranges::count(lights, LightSpec::Type::sun, &LightSpec::type);
    const bool has_portals =
        std::ranges::count(lights, LightSpec::Type::portal, &LightSpec::type) > 0;

    KernelFeatures features = 0;
    if (has_portals || local > 1 ||
        (has_lamps && (local > 0 || are_spread_out(emitters, geometry.radius))))
        features |= feature::light_tree;
    if (materials.has_panes && (materials.has_solid_panes || !lights.empty() || has_lamps ||
                                (scene.environment_map && has_windows(geometry, materials))))
        features |= feature::panes;
    if (has_nested_solids(geometry, materials)) features |= feature::nested_solids;
    return features;
}

}  // namespace raymill
