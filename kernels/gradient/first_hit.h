// How the point that a camera ray hits depends on the geometry and the camera. The ray keeps its
// place in the image, so the point slides over a surface that moves.
#pragma once

#include "kernels/gradient/geometry_sums.h"
#include "kernels/integrator/labels.h"

namespace raymill {

// The gradient of the loss with respect to a hit.
struct HitAdjoint {
    Vec3 position;   // in the world, if the point kept its textures and normals
    Vec3 slide;      // over the surface, if the point kept its place in the world
    float distance;  // along the ray
    Vec3 direction;  // of the ray
    Vec3 torque;     // of a rotation of the shading frame
    Vec3 plane;      // of the triangle's normal, besides that
};

// Two points on either side of a hit, with its interpolated normal. Textures are differentiated
// between them, over a quarter of a pixel. Unlike the slope at a point, that is right for nearest
// texels too, and has little noise where texels are tiny. They stay within the triangle, beyond
// which its texture may go on to anything, and short of its sides, since a GPU rounds coordinates.
class TextureProbe {
  public:
    RM_FUNCTION TextureProbe(const Geometry& geometry, const Camera& camera,
                             const SurfaceInteraction& surface, const Hit& hit, Vec3 along)
        : surface_(surface),
          rates_(WorldTriangle(geometry.instances[hit.instance], hit.triangle).weight_slopes() *
                 along) {
        const float step =
            (camera.projection == Projection::orthographic ? 1 : hit.t) / (8 * camera.fx);
        const auto reach = [&](Vec3 falls) {
            const Vec3 room = quotient(surface.point.weights, maximum(falls, splat(1e-3f / step)));
            return clamp(0.75f * smallest(room), 1e-4f * step, step);
        };
        ahead_ = reach(-rates_);
        behind_ = reach(rates_);
    }

    // `side` is 0 or 1. The slope is the sum of the value on each side times its weight.
    RM_FUNCTION SurfaceInteraction at(uint32_t side) const {
        SurfaceInteraction near = surface_;
        near.point.weights += rates_ * (side == 0 ? ahead_ : -behind_);
        return near;
    }

    RM_FUNCTION float weight(uint32_t side) const {
        return (side == 0 ? 1.0f : -1.0f) / (ahead_ + behind_);
    }

  private:
    const SurfaceInteraction& surface_;
    Vec3 rates_;
    float ahead_, behind_;
};

// Takes the gradient of a hit back to its object and to the camera.
RM_FUNCTION void add_hit(const GeometrySums& sums, uint32_t view, const Camera& camera,
                         const Ray& ray, const SurfaceInteraction& surface, HitAdjoint adjoint) {
    const MeshPoint& point = surface.point;
    const Instance& instance = sums.scene.geometry.instances[point.instance];
    const Vec3 normal = surface.smooth_normal;
    const Vec3 of_normal = cross(adjoint.torque, normal);
    if (!surface.flat) {
        const Triangle::Row* corners = instance.entry.triangles[point.triangle].rows;
        const auto normal_of = [&](uint32_t i) {
            return transposed_times(instance.entry.world_to_mesh,
                                    instance.normals[corners[i].vertex]);
        };
        const Mat3 normals = {normal_of(0), normal_of(1), normal_of(2)};
        const Vec3 of_weights =
            normals * of_normal / dot(transposed_times(normals, point.weights), normal);
        adjoint.slide +=
            transposed_times(WorldTriangle(instance, point.triangle).weight_slopes(), of_weights);
    }

    // A normal map turns about the normal with the surface's tangent.
    FrameAdjoint object{};
    if (instance.tangents != nullptr) {
        const Vec3 tangent =
            instance.mesh_to_world * interpolate(instance.tangents, instance, point).xyz;
        const Vec3 bitangent = cross(normal, tangent);
        if (dot(bitangent, bitangent) > 0)
            object.add_vector(bitangent * (dot(adjoint.torque, normal) / dot(bitangent, bitangent)),
                              tangent);
    }

    // Nearer to grazing, the terms would be huge, and would cancel only over very many samples.
    constexpr float kLeastCosine = 1e-3f;
    const Vec3 total = adjoint.position + adjoint.slide;
    const Vec3 pushed =
        surface.normal * ((dot(total, ray.direction) + adjoint.distance) /
                          minimum(dot(surface.normal, ray.direction), -kLeastCosine));
    sums.add_point(point, surface.normal,
                   {pushed - adjoint.slide, adjoint.plane + (surface.flat ? of_normal : Vec3{}),
                    surface.flat ? Vec3{} : of_normal},
                   object);
    FrameAdjoint of_camera{};
    of_camera.add_point(total - pushed, surface.position - camera.position);
    of_camera.add_vector(adjoint.direction, ray.direction);
    sums.add_camera(view, of_camera);
}

// Differentiates `depth`, `position` and `normal` at one of the pixels that `params` counts.
RM_FUNCTION void differentiate_labels(const GeometrySums& sums, const RenderParams& params,
                                      uint32_t pixel) {
    const SceneView& scene = sums.scene;
    const Adjoints& adjoints = sums.view.adjoints;
    const ViewPixel at = view_pixel(params, pixel);
    const Camera& camera = at.params.camera;
    const CameraRay start = camera_ray(camera, pixel_center(params, at.pixel), {});
    if (!start.exists) return;
    const Hit hit = trace<Query::closest>(scene.geometry, start.ray, kFarthest,
                                          OpaqueEnough{scene.materials, params.label_opacity});
    if (!shows_surface(scene, hit)) return;
    const SurfaceInteraction surface = surface_at(scene.geometry, start.ray, hit);

    HitAdjoint adjoint{three_at(adjoints.position, 3 * at.in_buffers)};
    if (adjoints.depth != nullptr)
        adjoint.distance = adjoints.depth[at.in_buffers] *
                           transposed_times(camera.camera_to_world, start.ray.direction).z;
    if (adjoints.normal != nullptr) {
        const Vec3 of_normal = three_at(adjoints.normal, 3 * at.in_buffers);
        const auto normal_at = [&](const SurfaceInteraction& near) {
            return mapped_normal(scene, near,
                                 MaterialLookup(scene.materials, scene.geometry, near.point), hit);
        };
        adjoint.torque = cross(normal_at(surface), of_normal);
        RM_KEEP_LOOP
        for (uint32_t axis = 0; axis < 2; ++axis) {
            const Vec3 along = transposed_times(basis_around(surface.normal), unit_vector(axis));
            const TextureProbe probe(scene.geometry, camera, surface, hit, along);
            const Vec3 change = normal_at(probe.at(0)) - normal_at(probe.at(1));
            adjoint.slide += along * (dot(of_normal, change) * probe.weight(0));
        }
    }
    add_hit(sums, pixel / (params.width * params.height), camera, start.ray, surface, adjoint);
}

}  // namespace raymill
