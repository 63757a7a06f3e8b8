// Samples the edges that are silhouettes from some point of view. Few of a mesh's edges are, so a
// sample is drawn from several candidates, by resampled importance sampling (Talbot, Cline and
// Egbert 2005). That needs no structure that depends on the view or the light.
#pragma once

#include "kernels/gradient/geometry_sums.h"
#include "kernels/sampling/discrete.h"

namespace raymill {

constexpr uint32_t kEdgeCandidates = 16;

// A point of the world, or the direction towards one that is infinitely far away.
struct Viewpoint {
    Vec3 where;
    bool is_distant;
};

struct EdgeSample {
    MeshPoint point;
    uint32_t neighbour;
    Vec3 position;
    Vec3 span;     // from one end to the other
    Vec3 inward;   // from the edge into its triangle
    float weight;  // the inverse of the edge's probability, or 0 if none was found
    float gap;     // A ray that passes by so much is on its side of the edge, despite rounding.
    bool is_crease;
};

RM_FUNCTION Vec3 corner_at(const Corners& corners, uint32_t index) {
    return index == 0 ? corners.a : (index == 1 ? corners.b : corners.c);
}

struct EdgeImportance {
    float size;  // about how much the edge shows
    bool is_crease;
};

// `eye` is in the mesh's coordinates. A crease is an edge between two faces that are seen from the
// same side, and that are shaded differently.
template <bool with_creases>
RM_FUNCTION EdgeImportance edge_importance(const Instance& instance, const EdgeSlot& edge,
                                           const Viewpoint& eye) {
    const Triangle triangle = load_constant(instance.entry.triangles + edge.triangle);
    const Corners corners = corners_of(triangle);
    const Vec3 start = corner_at(corners, (edge.opposite + 1u) % 3);
    const Vec3 span = corner_at(corners, (edge.opposite + 2u) % 3) - start;
    const Vec3 to_eye = normalize(eye.is_distant ? eye.where : eye.where - start);
    const Vec3 plane = cross(span, to_eye);
    const float size = length(plane);
    if (edge.neighbour == EdgeSlot::kNoTriangle) return {size, false};
    const Vec3 own = corner_at(corners, edge.opposite) - start;
    const Vec3 other =
        corner_at(corners_of(load_constant(instance.entry.triangles + edge.neighbour)),
                  edge.neighbours_opposite) -
        start;
    if ((dot(plane, own) > 0) == (dot(plane, other) > 0)) return {size, false};
    if (!with_creases) return {};
    if (edge.is_seam) return {size / 4, true};
    const Vec3 normal = normalize(cross(span, own));
    const float bend = length(normal + normalize(cross(span, other)));
    const Vec3 smooth = instance.normals == nullptr
                            ? Vec3{}
                            : instance.normals[triangle.rows[(edge.opposite + 1u) % 3].vertex];
    // Near its outline, each face of a smooth mesh bends its normals; see keep_reflection_outside.
    // With a normal map, it may do so anywhere.
    const float lean = length(cross(smooth, normal));
    if (dot(smooth, smooth) > 0 && instance.tangents == nullptr &&
        fabsf(dot(normal, to_eye)) > 2 * (lean + bend))
        return {};
    return {bend > 1e-4f ? size * bend / 4 : 0, true};
}

// `cdf` chooses the instance. The candidates are evenly spread over its table.
template <bool with_creases>
RM_FUNCTION EdgeSample sample_edge(const GeometrySums& sums, const uint32_t* cdf,
                                   const Viewpoint& eye, FixedPair u, float choice) {
    const Geometry& geometry = sums.scene.geometry;
    const DiscreteSample chosen = sample_discrete(cdf, geometry.instance_count, u.x);
    const InstanceParameters& own = sums.view.instances[chosen.index];
    if (own.edge_count == 0) return {};
    const Instance& instance = geometry.instances[chosen.index];
    const Viewpoint local = {instance.entry.world_to_mesh *
                                 (eye.is_distant ? eye.where : eye.where - instance.entry.position),
                             eye.is_distant};
    EdgeSlot kept{};
    EdgeImportance kept_importance{};
    float total = 0;
    RM_KEEP_LOOP
    for (uint32_t i = 0; i < kEdgeCandidates; ++i) {
        const uint64_t place = ((uint64_t{i} << 32) + chosen.remainder) / kEdgeCandidates;
        const EdgeSlot edge = load_constant(own.edges + (place * own.edge_count >> 32));
        const EdgeImportance importance = edge_importance<with_creases>(instance, edge, local);
        if (!(importance.size > 0)) continue;
        const float weight = importance.size / static_cast<float>(edge.slot_count);
        total += weight;
        const float share = weight / total;
        if (choice < share || kept_importance.size == 0) {
            kept = edge;
            kept_importance = importance;
            choice = minimum(choice / share, kBelowOne);
        } else {
            choice = (choice - share) / (1 - share);
        }
    }
    if (kept_importance.size == 0) return {};

    const WorldTriangle triangle(instance, kept.triangle);
    const uint32_t first = (kept.opposite + 1u) % 3, second = (kept.opposite + 2u) % 3;
    const float along = to_unit(u.y);
    const Vec3 span = triangle.opposite_edge(kept.opposite);
    return {{chosen.index, kept.triangle,
             unit_vector(first) * (1 - along) + unit_vector(second) * along},
            kept.neighbour,
            triangle.first + multiply_add(span, along, triangle.corner(first)),
            span,
            triangle.corner(kept.opposite) - triangle.corner(first),
            total / kept_importance.size * static_cast<float>(own.edge_count) /
                (kEdgeCandidates * chosen.probability),
            8 * kRoundoff *
                largest(absolute(instance.entry.position) +
                        absolute(instance.mesh_to_world) * splat(2)),
            kept_importance.is_crease};
}

// Returns true if the hit is on one of the edge's two triangles.
RM_FUNCTION bool is_beside(const Geometry& geometry, const EdgeSample& edge, const Hit& hit) {
    if (hit.instance != edge.point.instance) return false;
    const uint32_t index = original_of(geometry.instances[hit.instance], hit.triangle);
    return index == edge.point.triangle || index == edge.neighbour;
}

// A ray that leaves a triangle from its very edge may slip past that edge, unlike those from the
// rest of it. This moves a hit a little towards its triangle's centre.
RM_FUNCTION void move_inward(const Geometry& geometry, const EdgeSample& edge, Ray& ray, Hit& hit) {
    const WorldTriangle triangle(geometry.instances[hit.instance], hit.triangle);
    const Vec3 to_center = triangle.first + (triangle.ab + triangle.ac) / 3 - edge.position;
    const Vec3 span = edge.position - ray.origin +
                      to_center * minimum(1000 * edge.gap / length(to_center), 0.05f);
    ray.direction = normalize(span);
    hit.t = length(span);
}

// Returns true if the hit is on another triangle that has a side along this edge, as where two
// walls meet. The same discontinuity is then sampled from that triangle too.
RM_FUNCTION bool shares_edge(const Geometry& geometry, const EdgeSample& edge, const Hit& hit) {
    if (hit.instance == kNoInstance || is_beside(geometry, edge, hit)) return false;
    const WorldTriangle triangle(geometry.instances[hit.instance], hit.triangle);
    const float reach = 1e-5f * (largest(absolute(edge.position)) + length(edge.span));
    uint32_t on_line = 0;
    for (uint32_t i = 0; i < 3; ++i) {
        const Vec3 offset = triangle.first - edge.position + triangle.corner(i);
        on_line += length(across(offset, normalize(edge.span))) < reach ? 1 : 0;
    }
    return on_line == 2;
}

}  // namespace raymill
