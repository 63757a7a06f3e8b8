// The feature passes describe the first surface hit, and are filtered like colour. They use the
// same camera rays as the colour samples, so their edges match the colour pass.
#pragma once

#include "kernels/geometry/shading_normal.h"
#include "kernels/integrator/scene_view.h"
#include "kernels/material/bsdf.h"

namespace raymill {

// Returns true if the camera sees a surface at this hit. A shadow catcher does not count, because
// only the shadows on it are visible.
RM_FUNCTION bool shows_surface(const SceneView& scene, const Hit& hit) {
    if (hit.instance == kNoInstance) return false;
    const uint32_t material = material_of(scene.geometry.instances[hit.instance], hit.triangle);
    return !scene.materials.details[material].shadow_catcher;
}

// Returns the normal with the normal map applied. Unlike the normal used for shading, it is not
// bent towards the viewer.
template <bool moves = false>
RM_FUNCTION Vec3 mapped_normal(const SceneView& scene, const SurfaceInteraction& surface,
                               const MaterialLookup& lookup, const Hit& hit) {
    if (!lookup.has(Property::normal)) return surface.smooth_normal;
    return apply_normal_map(instance_at<moves>(scene.geometry, hit.instance, surface.time), surface,
                            lookup.tangent_normal(Property::normal, lookup.detail().normal_axes),
                            hit.front != 0);
}

// A specular-glossiness material, whose `ior` is 0, keeps a metal's colour in `specular_color`. Its
// passes show the metallic-roughness material that has the same diffuse and specular brightness.
template <class Real>
RM_FUNCTION Reflectance<Real> shown_in_passes(const Material& material,
                                              const Reflectance<Real>& own) {
    using Vector = VectorOf<Real>;
    if (material.ior != 0) return own;
    constexpr float kDielectric = 0.04f;  // the f0 of a non-metal
    const Vector f0 = minimum(material.specular_color, splat(1)) * own.specular;
    const Real specular = average(f0);
    if (specular <= kDielectric) return own;

    // The base colour c and the metallic value m satisfy c (1 - m) = diffuse and c m = metal, where
    // metal = f0 - kDielectric (1 - m). Their sum gives c, and their ratio a quadratic in 1 - m.
    const Vector diffuse = own.base_color * ((1 - largest(f0)) / (1 - kDielectric));
    const Real b = average(diffuse) + specular;
    const Real dielectric =
        2 * average(diffuse) / (b + safe_sqrt(b * b - 4 * kDielectric * average(diffuse)));
    const Vector color =
        minimum(maximum(diffuse + f0 - splat(kDielectric * dielectric), Vec3{}), splat(1));
    return {mix(color, own.base_color, own.metallic), mix(1 - dielectric, Real(1), own.metallic),
            own.roughness, own.specular};
}

// All features are 0 on the background.
struct Features {
    Vec4 albedo_and_metallic;
    Vec4 normal_and_roughness;
};

template <bool moves>
RM_FUNCTION Features features_at(const SceneView& scene, const Ray& ray, const Hit& hit,
                                 float time) {
    if (!shows_surface(scene, hit)) return {};
    const SurfaceInteraction surface = surface_at<moves>(scene.geometry, ray, hit, time);
    const MaterialLookup lookup(scene.materials, scene.geometry, surface.point);
    const Material material = lookup.base();
    const Reflectance<float> shown = shown_in_passes(material, reflectance_of(material));
    return {{shown.base_color, shown.metallic},
            {mapped_normal<moves>(scene, surface, lookup, hit), material.roughness}};
}

// Like PixelSum, this adds in double precision and in sample order.
struct alignas(16) FeatureSum {
    struct Four {
        double x, y, z, w;

        RM_FUNCTION void add(Vec4 value) {
            if (!(fabsf(sum(value.xyz) + value.w) < kFarthest)) return;
            x += static_cast<double>(value.xyz.x);
            y += static_cast<double>(value.xyz.y);
            z += static_cast<double>(value.xyz.z);
            w += static_cast<double>(value.w);
        }

        RM_FUNCTION Vec4 mean(uint32_t samples) const {
            return {{static_cast<float>(x / samples), static_cast<float>(y / samples),
                     static_cast<float>(z / samples)},
                    static_cast<float>(w / samples)};
        }
    };

    Four albedo_and_metallic, normal_and_roughness;

    RM_FUNCTION void add(const Features& sample) {
        albedo_and_metallic.add(sample.albedo_and_metallic);
        normal_and_roughness.add(sample.normal_and_roughness);
    }
};

RM_FUNCTION void write_features(const PassBuffers& buffers, uint64_t pixel, const FeatureSum& total,
                                uint32_t samples) {
    const Vec4 albedo = total.albedo_and_metallic.mean(samples);
    const Vec4 normal = total.normal_and_roughness.mean(samples);
    write_pass<PassType::albedo>(buffers, pixel, albedo.xyz);
    write_pass<PassType::metallic>(buffers, pixel, albedo.w);
    write_pass<PassType::normal_filtered>(buffers, pixel, normal.xyz);
    write_pass<PassType::roughness>(buffers, pixel, normal.w);
}

}  // namespace raymill
