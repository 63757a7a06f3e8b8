// Takes the gradient of a material's values at a point back to its factors, textures and vertex
// colours.
#pragma once

#include "kernels/gradient/parameters.h"
#include "kernels/gradient/sums.h"
#include "kernels/integrator/shading_point.h"

namespace raymill {

// The gradient of the loss with respect to a material's values at one point.
struct MaterialGradient {
    Vec3 base_color, emission;
    float metallic, roughness, specular;
    Vec3 mapped_normal;   // as the normal map gives it
    Vec3 shading_normal;  // after keep_reflection_outside
};

// Without textures, a material has only its factors, and the lookup is never read.
template <KernelFeatures features>
class MaterialAdjoint {
  public:
    RM_FUNCTION MaterialAdjoint(const SceneView& scene, const MaterialParameters& parameters,
                                const GradientSums& sums, const MeshPoint& point)
        : scene_(scene),
          parameters_(parameters),
          sums_(sums),
          point_(point),
          lookup_(scene.materials, scene.geometry, point) {}

    RM_FUNCTION void add(const MaterialGradient& gradient, const SurfaceInteraction& surface,
                         Vec3 wo, bool front) const {
        add_base_color(gradient.base_color);
        add_emission(gradient.emission);
        const Material& factors = lookup_.factors();
        add_number(Property::metallic, parameters_.metallic, factors.metallic, gradient.metallic);
        add_number(Property::specular, parameters_.specular, factors.specular, gradient.specular);
        // With glossiness, roughness is 1 - factor * texel, and a job gives 1 - factor.
        const float sign = kTextured && lookup_.detail().glossiness ? -1.0f : 1.0f;
        add_number(Property::roughness, parameters_.roughness, sign * factors.roughness,
                   gradient.roughness);
        if (uses(features, feature::normal_maps) && parameters_.normal.any() &&
            lookup_.has(Property::normal))
            add_normal(gradient, surface, wo, front);
    }

    RM_FUNCTION void add_emission(Vec3 gradient) const {
        add_color(Property::emission, parameters_.emission, lookup_.factors().emission, gradient);
    }

    RM_FUNCTION float opacity() const { return kTextured ? lookup_.opacity() : 1; }

  private:
    static constexpr bool kTextured = uses(features, feature::textures);

    template <uint32_t channels>
    RM_FUNCTION void add_to_texture(Property slot, uint32_t parameter, Vec3 gradient) const {
        if (!kTextured || !sums_.wants(parameter)) return;
        const Texture texture = lookup_.texture(slot);
        sums_.add_to_texels<channels>(parameter, texture.width,
                                      footprint_of(texture, lookup_.coordinates_in(texture)),
                                      gradient);
    }

    RM_FUNCTION void add_color(Property slot, PropertyParameters own, Vec3 factor,
                               Vec3 gradient) const {
        if (sums_.wants(own.factor))
            sums_.add_to_constant(own.factor, kTextured ? lookup_.color(slot, gradient) : gradient);
        add_to_texture<3>(slot, own.texture, gradient * factor);
    }

    RM_FUNCTION void add_number(Property slot, PropertyParameters own, float factor,
                                float gradient) const {
        if (sums_.wants(own.factor))
            sums_.add_to_constant(own.factor,
                                  {kTextured ? lookup_.number(slot, gradient) : gradient, 0, 0});
        add_to_texture<1>(slot, own.texture, {gradient * factor, 0, 0});
    }

    RM_FUNCTION void add_base_color(Vec3 gradient) const {
        const Vec3 factor = lookup_.factors().base_color;
        add_color(Property::base_color, parameters_.base_color, factor,
                  kTextured ? gradient * lookup_.vertex_color() : gradient);
        if (!kTextured || !sums_.wants(parameters_.vertex_colors)) return;
        const Vec3 of_vertices = gradient * lookup_.color(Property::base_color, factor);
        RM_KEEP_LOOP
        for (uint32_t corner = 0; corner < 3; ++corner) {
            sums_.add_to_row<3>(parameters_.vertex_colors, lookup_.vertex_source(corner),
                                of_vertices * component(point_.weights, corner));
        }
    }

    RM_FUNCTION void add_normal(const MaterialGradient& gradient, const SurfaceInteraction& surface,
                                Vec3 wo, bool front) const {
        const NormalMapAxes& axes = lookup_.detail().normal_axes;
        const Vec3 tangent_normal = lookup_.tangent_normal(Property::normal, axes);
        Vec3 of_tangent_normal{};
        RM_KEEP_LOOP
        for (uint32_t axis = 0; axis < 3; ++axis) {
            const DualVec3 mapped =
                apply_normal_map(scene_.geometry.instances[point_.instance], surface,
                                 DualVec3(tangent_normal, unit_vector(axis)), front);
            const DualVec3 bent = keep_reflection_outside(mapped, surface.normal, wo);
            of_tangent_normal +=
                unit_vector(axis) * (dot(tangent_of(mapped), gradient.mapped_normal) +
                                     dot(tangent_of(bent), gradient.shading_normal));
        }
        const Vec3 g = of_tangent_normal;
        if (sums_.wants(parameters_.normal.factor)) {
            const Vec3 unit = lookup_.tangent_normal(Property::normal, parameters_.unit_axes);
            sums_.add_to_constant(parameters_.normal.factor, {g.x * unit.x + g.y * unit.y, 0, 0});
        }
        add_to_texture<3>(
            Property::normal, parameters_.normal.texture,
            Vec3{g.x * axes.x.x + g.y * axes.x.y, g.x * axes.y.x + g.y * axes.y.y, g.z} * 2);
    }

    const SceneView& scene_;
    const MaterialParameters& parameters_;
    const GradientSums& sums_;
    MeshPoint point_;
    MaterialLookup lookup_;
};

}  // namespace raymill
