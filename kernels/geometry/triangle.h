// The watertight ray-triangle test of Woop, Benthin and Wald (2013), with two departures: edge
// signs are settled with fused multiply-adds instead of doubles, and the distance comes from the
// triangle's plane, which keeps it exact on a huge ground plane.
#pragma once

#include "kernels/geometry/ray.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace raymill {

// A triangle is stored by axis and not by corner, so the intersection test permutes the axes just
// by choosing addresses.
struct Triangle {
    struct alignas(16) Row {
        Vec3 corners;     // one coordinate of the three corners
        uint32_t vertex;  // In row i, the index of corner i's vertex attributes.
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

// A permutation of the axes after which a ray runs mostly along z, and the shear that aligns the
// ray with z exactly.
struct Shear {
    uint32_t axes;  // a byte each for the axes that become x, y and z
    float x, y;
    float inverse_z;
    Vec3 origin;  // The ray's origin, on the permuted axes.
};

RM_FUNCTION Shear shear_for(const Ray& ray) {
    const Vec3 size = absolute(ray.direction);
    const bool is_x = size.x > size.y && size.x > size.z;
    const bool is_y = !is_x && size.y > size.z;
    const auto rotated = [=](Vec3 v) {
        return Vec3{is_x ? v.y : (is_y ? v.z : v.x), is_x ? v.z : (is_y ? v.x : v.y),
                    is_x ? v.x : (is_y ? v.y : v.z)};
    };
    const Vec3 direction = rotated(ray.direction);
    const float inverse_z = 1 / direction.z;
    return {is_x ? 0x000201u : (is_y ? 0x010002u : 0x020100u), direction.x * inverse_z,
            direction.y * inverse_z, inverse_z, rotated(ray.origin)};
}

// Returns twice the signed area that the origin forms with each edge. Each product is rounded
// separately, and rounding is monotonic, so a sign is exact unless the result is zero.
RM_FUNCTION Vec3 edge_functions(Vec3 x, Vec3 y) {
    return {unfused_product(x.y, y.z) - unfused_product(y.y, x.z),
            unfused_product(x.z, y.x) - unfused_product(y.z, x.x),
            unfused_product(x.x, y.y) - unfused_product(y.x, x.y)};
}

// Where an edge function came out as zero, the rounding errors of its products decide its sign.
RM_FUNCTION Vec3 settle_zeros(Vec3 edges, Vec3 x, Vec3 y) {
    const auto error = [](float a, float b) { return fmaf(a, b, -unfused_product(a, b)); };
    return {edges.x != 0 ? edges.x : error(x.y, y.z) - error(y.y, x.z),
            edges.y != 0 ? edges.y : error(x.z, y.x) - error(y.z, x.x),
            edges.z != 0 ? edges.z : error(x.x, y.y) - error(y.x, x.y)};
}

struct TriangleHit {
    float t;      // not positive if the ray misses
    float error;  // Its size bounds the rounding error of t. It is negative for a front face.
    Vec3 edges;   // The barycentric coordinates, not normalized.
};

enum class EdgeSigns { differ, agree, unknown };

#ifdef __AVX2__
// Compares the edge functions' products, with the same roundings and a corner in each SIMD lane.
RM_FUNCTION EdgeSigns quick_edge_signs(const Triangle* triangle, const Shear& shear) {
    const auto from_origin = [&](uint32_t axis, float origin) {
        const __m128 row = _mm_load_ps(reinterpret_cast<const float*>(triangle->rows + axis));
        return _mm_permute_ps(row, _MM_SHUFFLE(0, 2, 1, 0)) - origin;
    };
    const __m128 dz = from_origin(shear.axes >> 16, shear.origin.z);
    const __m128 x =
        _mm_fnmadd_ps(dz, _mm_set1_ps(shear.x), from_origin(shear.axes & 0xff, shear.origin.x));
    const __m128 y = _mm_fnmadd_ps(dz, _mm_set1_ps(shear.y),
                                   from_origin(shear.axes >> 8 & 0xff, shear.origin.y));
    const auto next = [](__m128 corners) {
        return _mm_permute_ps(corners, _MM_SHUFFLE(1, 0, 2, 1));
    };
    const __m128 first = x * next(y);
    const __m128 second = y * next(x);
    const int above = _mm_movemask_ps(_mm_cmpgt_ps(first, second));
    const int below = _mm_movemask_ps(_mm_cmplt_ps(first, second));
    if (above * below != 0) return EdgeSigns::differ;
    return above + below == 15 ? EdgeSigns::agree : EdgeSigns::unknown;
}
#else
RM_FUNCTION EdgeSigns quick_edge_signs(const Triangle* /*triangle*/, const Shear& /*shear*/) {
    return EdgeSigns::unknown;
}
#endif

// The rows are those of the shear's axes.
RM_FUNCTION TriangleHit intersect_rows(Vec3 xs, Vec3 ys, Vec3 zs, const Shear& shear,
                                       EdgeSigns signs) {
    const Vec3 dx = xs - splat(shear.origin.x);
    const Vec3 dy = ys - splat(shear.origin.y);
    const Vec3 dz = zs - splat(shear.origin.z);

    // A corner lands on the same point in every triangle that shares it, so no gap can open.
    const Vec3 px = multiply_add(dz, -shear.x, dx);
    const Vec3 py = multiply_add(dz, -shear.y, dy);
    Vec3 edges = edge_functions(px, py);
    if (signs == EdgeSigns::unknown && largest(edges) > 0 && smallest(edges) < 0) return {};
    if (signs == EdgeSigns::unknown && smallest(absolute(edges)) == 0) {
        edges = settle_zeros(edges, px, py);
        if ((largest(edges) > 0) == (smallest(edges) < 0)) return {};
    }

    const Vec3 normal = cross(Vec3{xs.y - xs.x, ys.y - ys.x, zs.y - zs.x},
                              Vec3{xs.z - xs.x, ys.z - ys.x, zs.z - zs.x});
    const Vec3 to_corner = {dx.x, dy.x, dz.x};
    const float scale = shear.inverse_z / dot(normal, Vec3{shear.x, shear.y, 1});
    const float t = dot(normal, to_corner) * scale;
    if (!(t > 0)) return {};

    // A back face is moved away by more than the rounding error of t. Of two coincident, opposite
    // faces, the one that faces the ray therefore wins, however each was triangulated.
    const bool front = scale < 0;
    const float error = 16 * kRoundoff * dot(absolute(normal), absolute(to_corner)) * scale;
    return {front ? t : t + error, error, edges};
}

RM_FUNCTION TriangleHit intersect_triangle(const Triangle* mesh, uint32_t index,
                                           const Shear& shear) {
    const Triangle* triangle = mesh + index;
    const EdgeSigns signs = quick_edge_signs(triangle, shear);
    if (signs == EdgeSigns::differ) return {};
    return intersect_rows(load_constant(&triangle->rows[shear.axes & 0xff]).corners,
                          load_constant(&triangle->rows[shear.axes >> 8 & 0xff]).corners,
                          load_constant(&triangle->rows[shear.axes >> 16]).corners, shear, signs);
}

}  // namespace raymill
