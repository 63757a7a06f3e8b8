// The watertight ray-triangle test of Woop, Benthin and Wald (2013), with two departures: edge
// signs are settled with fused multiply-adds instead of doubles, and the distance comes from the
// triangle's plane, which keeps it exact on a huge ground plane.
#pragma once

#include "kernels/geometry/ray.h"

namespace raymill {

// Stored by axis and not by corner, so the test's permutation of the axes is a choice of address.
struct Triangle {
    struct alignas(16) Row {
        Vec3 corners;     // one coordinate of the three corners
        uint32_t vertex;  // in row i: where corner i's attributes are
    };
    Row rows[3];
};

struct Corners {
    Vec3 a, b, c;
};

RM_FUNCTION Corners corners_of(const Triangle& triangle) {
    const Vec3 x = triangle.rows[0].corners;
    const Vec3 y = triangle.rows[1].corners;
    const Vec3 z = triangle.rows[2].corners;
    return {{x.x, y.x, z.x}, {x.y, y.y, z.y}, {x.z, y.z, z.z}};
}

// The axes rotated so that a ray runs mostly along z, and the shear that makes it run exactly so.
struct Shear {
    uint32_t z_axis;
    float x, y;
    float inverse_z;
};

RM_FUNCTION uint32_t next_axis(uint32_t axis) { return axis == 2 ? 0 : axis + 1; }

RM_FUNCTION Shear shear_for(Vec3 direction) {
    const Vec3 size = absolute(direction);
    const uint32_t z = size.x > size.y ? (size.x > size.z ? 0 : 2) : (size.y > size.z ? 1 : 2);
    const uint32_t x = next_axis(z);
    const float inverse_z = 1 / component(direction, z);
    return {z, component(direction, x) * inverse_z, component(direction, next_axis(x)) * inverse_z,
            inverse_z};
}

// a * b - c * d with the exact sign. Rounding is monotonic, so only a zero can be wrong, and then
// the products' rounding errors decide.
RM_FUNCTION float edge_function(float a, float b, float c, float d) {
    const float ab = unfused_product(a, b);
    const float cd = unfused_product(c, d);
    return ab != cd ? ab - cd : fmaf(a, b, -ab) - fmaf(c, d, -cd);
}

struct Crossing {
    float t;  // not positive if the ray misses
    bool front;
    Vec3 edges;  // in proportion to the weights of the corners
};

RM_FUNCTION Crossing cross_triangle(const Triangle* triangle, Vec3 origin, const Shear& shear) {
    const uint32_t x_axis = next_axis(shear.z_axis);
    const uint32_t y_axis = next_axis(x_axis);
    const Vec3 xs = load_constant(&triangle->rows[x_axis]).corners;
    const Vec3 ys = load_constant(&triangle->rows[y_axis]).corners;
    const Vec3 zs = load_constant(&triangle->rows[shear.z_axis]).corners;
    const Vec3 dx = xs - splat(component(origin, x_axis));
    const Vec3 dy = ys - splat(component(origin, y_axis));
    const Vec3 dz = zs - splat(component(origin, shear.z_axis));

    // A corner lands on the same point in every triangle that shares it, so no gap can open.
    const Vec3 px = multiply_add(dz, -shear.x, dx);
    const Vec3 py = multiply_add(dz, -shear.y, dy);
    const Vec3 edges = {edge_function(px.y, py.z, py.y, px.z),
                        edge_function(px.z, py.x, py.z, px.x),
                        edge_function(px.x, py.y, py.x, px.y)};
    if ((largest(edges) > 0) == (largest(-edges) > 0)) return {};

    const Vec3 normal = cross(Vec3{xs.y - xs.x, ys.y - ys.x, zs.y - zs.x},
                              Vec3{xs.z - xs.x, ys.z - ys.x, zs.z - zs.x});
    const Vec3 to_corner = {dx.x, dy.x, dz.x};
    const float scale = shear.inverse_z / dot(normal, {shear.x, shear.y, 1});
    const float t = dot(normal, to_corner) * scale;
    if (!(t > 0)) return {};

    // A back face is moved away by more than t's rounding error. Of two coincident, opposite faces
    // the one that looks at the ray therefore wins, however each was cut into triangles.
    const bool front = scale < 0;
    const float error = 16 * kRoundoff * dot(absolute(normal), absolute(to_corner)) * scale;
    return {front ? t : t + error, front, edges};
}

}  // namespace raymill
