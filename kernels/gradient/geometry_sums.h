// Where the gradients of geometry are summed.
//
// An object, a light or a camera is a *frame*, which may move by any affine velocity field:
// v(x) = shift + linear * (x - center). The kernels find the gradient of those twelve numbers, and
// the host takes it on to angles, quaternions or intrinsics. A mesh whose vertices are wanted also
// gets a row for the position of each, and one for its normal.
#pragma once

#include "kernels/gradient/adjoints.h"
#include "kernels/gradient/scatter.h"

namespace raymill {

// A row is three numbers in fixed point, for each of three ranges of size. So it repeats bit for
// bit, and keeps its digits whatever the scene's units and brightness are.
constexpr uint32_t kRowBins = 3;
constexpr uint32_t kSumsOfRow = kRowBins * sums_per_row(3);

// Atomics on one address run one at a time, so threads spread over copies of a frame's rows.
constexpr uint32_t kFrameCopies = 16;
constexpr uint32_t kRowsOfFrame = 4;

constexpr uint32_t kNoRow = 0xffffffffu;

RM_FUNCTION float steps_in_row_bin(uint32_t bin) {
    return bin == 0 ? 0x1p42f : (bin == 1 ? 0x1p26f : 0x1p10f);
}

struct GeometryRows {
    FixedSum* sums;
    float scale;   // It brings a sample's adjoint to about 1.
    Vec3* totals;  // for each row, in units of 1 / scale
    uint32_t count;

    RM_FUNCTION void add(uint32_t row, Vec3 gradient) const {
        const Vec3 scaled = gradient * scale;
        const float size = sum(absolute(scaled));
        if (!(size > 0 && size < kFarthest)) return;
        const uint32_t bin = size < 0x1p-8f ? 0 : (size < 0x1p8f ? 1 : 2);
        add_steps<3>(sums + uint64_t{row} * kSumsOfRow + bin * sums_per_row(3),
                     scaled * steps_in_row_bin(bin));
    }

    // Adds a row's sums to its total, and clears them.
    RM_FUNCTION void flush(uint32_t row) const {
        for (uint32_t bin = 0; bin < kRowBins; ++bin) {
            FixedSum* own = sums + uint64_t{row} * kSumsOfRow + bin * sums_per_row(3);
            if ((own[0] | own[1] | own[2]) == 0) continue;
            const Vec3 steps = {static_cast<float>(own[0]), static_cast<float>(own[1]),
                                static_cast<float>(own[2])};
            totals[row] += steps / steps_in_row_bin(bin);
            own[0] = own[1] = own[2] = 0;
        }
    }
};

// The gradient of the loss with respect to a frame's velocity field.
struct FrameAdjoint {
    Vec3 shift;
    Mat3 linear;

    // Each of these takes the gradient of something that moves with the frame.
    RM_FUNCTION void add_vector(Vec3 gradient, Vec3 vector) {
        linear = {multiply_add(vector, gradient.x, linear.x),
                  multiply_add(vector, gradient.y, linear.y),
                  multiply_add(vector, gradient.z, linear.z)};
    }

    RM_FUNCTION void add_point(Vec3 gradient, Vec3 from_center) {
        shift += gradient;
        add_vector(gradient, from_center);
    }

    RM_FUNCTION void add_normal(Vec3 gradient, Vec3 normal) { add_vector(-normal, gradient); }
};

RM_FUNCTION Vec3 across(Vec3 vector, Vec3 unit) { return vector - unit * dot(vector, unit); }

// An edge of a mesh. A long one has several slots in its mesh's table, so that a uniform choice of
// a slot favours it.
struct alignas(16) EdgeSlot {
    static constexpr uint32_t kNoTriangle = 0xffffffffu;

    uint32_t triangle;
    uint32_t neighbour;  // kNoTriangle unless exactly two triangles share the edge
    uint32_t slot_count;
    uint8_t opposite, neighbours_opposite;  // the corners that are not on the edge
    bool is_seam;                           // The two sides differ in more than their planes.
};

struct InstanceParameters {
    const EdgeSlot* edges;
    uint32_t edge_count;

    // Its vertices' rows start here, or kNoRow. Those of their normals follow, if it has any.
    uint32_t first_vertex_row;
    uint32_t vertex_count;
};

// What the geometry's kernels need besides the scene, as pointers into one device's memory.
struct GeometryView {
    Adjoints adjoints;
    GeometryRows rows;

    // These give the first row of a frame, or kNoRow. An object's centre is that of its label, a
    // camera's is its position, and a light's is the origin.
    const uint32_t* object_rows;  // by label
    const uint32_t* light_rows;   // by Light::parameter
    uint32_t camera_rows;         // of the first view; those of the others follow

    bool lights_move;  // Some light, or some emissive mesh, is wanted.
    const InstanceParameters* instances;

    // These choose the instance of an edge that the camera sees, and of one that casts a shadow.
    const uint32_t *outline_cdf, *shadow_cdf;
    uint32_t light_count;   // with those of the light tree
    uint32_t edge_samples;  // for each view and kind of edge
};

enum class GeometryTerm : uint32_t {
    smooth,
    labels,
    outlines,
    shadows,       // from the lights that are sampled
    surroundings,  // The same for a sky of one colour, and for the light of other surfaces.
};

// Returns the number of a term's samples in all the views.
RM_FUNCTION uint64_t samples_of(GeometryTerm term, const GeometryView& view,
                                const RenderParams& params) {
    if (term == GeometryTerm::smooth) return uint64_t{params.pixel_count()} * params.samples;
    if (term == GeometryTerm::labels) return params.pixel_count();
    return uint64_t{params.view_count} * view.edge_samples;
}

// Some of a term's samples. They are few enough that no sum can overflow.
struct GeometryLaunch {
    const SceneView& scene;
    const RenderParams& params;
    const GeometryView& view;
    GeometryTerm term;
    uint64_t first;
    uint32_t count;
};

// A triangle as it stands in the world. Its corners are relative to the first.
struct WorldTriangle {
    RM_FUNCTION WorldTriangle(const Instance& instance, uint32_t index) {
        const Corners own = corners_of(load_constant(instance.entry.triangles + index));
        first = instance.mesh_to_world * own.a + instance.entry.position;
        ab = instance.mesh_to_world * (own.b - own.a);
        ac = instance.mesh_to_world * (own.c - own.a);
    }

    RM_FUNCTION Vec3 corner(uint32_t index) const {
        return index == 0 ? Vec3{} : (index == 1 ? ab : ac);
    }

    RM_FUNCTION Vec3 opposite_edge(uint32_t index) const {
        return index == 0 ? ac - ab : (index == 1 ? -ac : ab);
    }

    RM_FUNCTION Vec3 area_normal() const { return cross(ab, ac); }

    // Returns the gradient of each corner's weight along the triangle, in a row of its own.
    RM_FUNCTION Mat3 weight_slopes() const {
        const float area = length(area_normal());
        const Vec3 normal = area_normal() / area;
        return {cross(normal, opposite_edge(0)) / area, cross(normal, opposite_edge(1)) / area,
                cross(normal, opposite_edge(2)) / area};
    }

    Vec3 first, ab, ac;
};

// The gradient of the loss with respect to what moves with one point of a triangle.
struct PointAdjoint {
    Vec3 position;
    Vec3 area_normal;  // that of the triangle, divided by its present length

    // This is of the interpolated normal, and is across it.
    Vec3 smooth_normal;
};

// What one thread adds the gradients of geometry through.
struct GeometrySums {
    const SceneView& scene;
    const GeometryView& view;
    uint32_t copy;  // below kFrameCopies

    RM_FUNCTION void add_frame(uint32_t first_row, const FrameAdjoint& frame) const {
        if (first_row == kNoRow) return;
        RM_KEEP_LOOP
        for (uint32_t i = 0; i < kRowsOfFrame; ++i) {
            view.rows.add(first_row + copy * kRowsOfFrame + i,
                          i == 3 ? frame.shift : transposed_times(frame.linear, unit_vector(i)));
        }
    }

    RM_FUNCTION void add_camera(uint32_t index, const FrameAdjoint& frame) const {
        if (view.camera_rows != kNoRow)
            add_frame(view.camera_rows + index * kFrameCopies * kRowsOfFrame, frame);
    }

    RM_FUNCTION uint32_t object_row(uint32_t instance, uint32_t triangle) const {
        return view.object_rows[label_of(scene.geometry.instances[instance], triangle)];
    }

    RM_FUNCTION bool wants(uint32_t instance, uint32_t triangle) const {
        return object_row(instance, triangle) != kNoRow ||
               view.instances[instance].first_vertex_row != kNoRow;
    }

    // Both normals of `adjoint` are those on the same side as `side`. `frame` has what else belongs
    // to the object.
    RM_FUNCTION void add_point(const MeshPoint& point, Vec3 side, const PointAdjoint& adjoint,
                               FrameAdjoint frame = {}) const {
        if (!wants(point.instance, point.triangle)) return;
        const Instance& instance = scene.geometry.instances[point.instance];
        const InstanceParameters& own = view.instances[point.instance];
        const WorldTriangle triangle(instance, point.triangle);
        const Vec3 area_normal = triangle.area_normal();
        const Vec3 of_area =
            adjoint.area_normal * copysignf(1 / length(area_normal), dot(area_normal, side));
        const Triangle::Row* corners = instance.entry.triangles[point.triangle].rows;

        Vec3 blend{};
        const bool is_smooth = dot(adjoint.smooth_normal, adjoint.smooth_normal) > 0;
        for (uint32_t i = 0; is_smooth && i < 3; ++i)
            blend += instance.normals[corners[i].vertex] * component(point.weights, i);
        blend = transposed_times(instance.entry.world_to_mesh, blend);
        const Vec3 of_blend =
            is_smooth ? adjoint.smooth_normal * copysignf(1 / length(blend), dot(blend, side))
                      : Vec3{};
        frame.add_normal(of_blend, blend);

        const Vec3 center = scene.labels[label_of(instance, point.triangle)].center;
        frame.add_point(adjoint.position, triangle.first - center + triangle.ab * point.weights.y +
                                              triangle.ac * point.weights.z);
        RM_KEEP_LOOP
        for (uint32_t i = 0; i < 3; ++i) {
            const Vec3 turning = cross(of_area, triangle.opposite_edge(i));
            frame.add_vector(turning, triangle.corner(i));
            if (own.first_vertex_row == kNoRow) continue;
            const float weight = component(point.weights, i);
            const uint32_t row = own.first_vertex_row + corners[i].vertex;
            view.rows.add(
                row, transposed_times(instance.mesh_to_world, adjoint.position * weight + turning));
            if (is_smooth)
                view.rows.add(row + own.vertex_count,
                              instance.entry.world_to_mesh * of_blend * weight);
        }
        add_frame(object_row(point.instance, point.triangle), frame);
    }
};

}  // namespace raymill
