#include "kernels/geometry/traversal.h"

#include "assets/shapes.h"
#include "bvh/beam.h"
#include "bvh/bvh.h"
#include "bvh/convert.h"
#include "kernels/geometry/shading_normal.h"
#include "scene/scene.h"
#include "support/render.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

// Object i, and so label i, is the mesh under placements[i].
SceneSnapshot scene_of(const Mesh& mesh, const std::vector<Affine>& placements) {
    Scene scene;
    const auto handle =
        scene.add(SceneMesh{std::make_shared<PreparedAsset>(prepare_asset(Asset::of(mesh), {}))});
    for (uint32_t i = 0; i < placements.size(); ++i)
        scene.add(SceneObject{.id = i + 1, .mesh = handle, .placement = placements[i]});
    return *scene.commit();
}

Mesh soup(Random& random, uint32_t triangles) {
    Mesh mesh;
    for (uint32_t i = 0; i < triangles; ++i) {
        const Vec3 center = random.in_cube();
        const float size = std::pow(10.0f, random.between(-2, -0.3f));
        for (int k = 0; k < 3; ++k)
            mesh.positions.push_back(to_double(center + random.in_cube() * size));
        mesh.faces.push_back({3 * i, 3 * i + 1, 3 * i + 2});
    }
    return mesh;
}

Affine any_placement(Random& random) {
    const Vec3 scale = {random.between(0.3f, 1), random.between(0.3f, 1),
                        random.unit() < 0.5f ? -0.7f : 1};
    const Affine turn = euler_rotation(to_double(random.in_cube() * 180));
    return translation(to_double(random.in_cube() * 2)) * turn * scaling(to_double(scale));
}

struct ExactHit {
    double t = INFINITY;
    std::size_t object = 0;
    bool front = false;
};

// Moller and Trumbore's test in doubles, on every triangle, sharing no code with the kernels.
ExactHit brute_force(const Mesh& mesh, const std::vector<Affine>& placements, Double3 origin,
                     Double3 direction) {
    ExactHit best;
    for (std::size_t object = 0; object < placements.size(); ++object) {
        const Affine inverse = placements[object].inverse();
        const Double3 d = inverse.vector(direction);
        for (const Face& face : mesh.faces) {
            const Double3 ab = mesh.positions[face[1]] - mesh.positions[face[0]];
            const Double3 ac = mesh.positions[face[2]] - mesh.positions[face[0]];
            const Double3 s = inverse.point(origin) - mesh.positions[face[0]];
            const double determinant = dot(ab, cross(d, ac));
            const double u = dot(s, cross(d, ac)) / determinant;
            const double v = dot(d, cross(s, ab)) / determinant;
            const double t = dot(ac, cross(s, ab)) / determinant;
            if (u >= 0 && v >= 0 && u + v <= 1 && t > 0 && t < best.t)
                best = {t, object, determinant > 0};
        }
    }
    return best;
}

// Returns the most stack entries that the ray used, having checked that it used no more than exist.
std::size_t stack_used(const Geometry& geometry, const Ray& ray) {
    constexpr uint32_t kUntouched = 0xdeadbeef;
    std::vector<Pending> stack(std::size_t{4} * kStackCapacity, {kUntouched, kUntouched});
    trace_on<Query::closest>(stack.data(), geometry, ray, kFarthest);
    return static_cast<std::size_t>(
        std::count_if(stack.begin(), stack.end(), [](Pending p) { return p.first != kUntouched; }));
}

uint32_t depth_of(const Bvh& bvh, uint32_t node) {
    uint32_t below = 0;
    for (uint32_t i = 0; i < count_bits(bvh.nodes[node].contents >> 16); ++i) {
        below = std::max(below, depth_of(bvh, bvh.nodes[node].first_node + i));
    }
    return below + 1;
}

TEST_CASE("a ray finds the same hit however long its triangles are postponed") {
    Random random;
    const Mesh mesh = soup(random, 600);
    std::vector<Affine> placements(6);
    for (Affine& placement : placements) placement = any_placement(random);
    placements.push_back(placements[0] *
                         translation({1e-7, 0, 0}));  // Its hits tie with the first's.
    const SceneSnapshot scene = scene_of(mesh, placements);
    const Geometry geometry = scene.view().geometry;
    std::vector<Pending> entries(kStackCapacity);
    const ArrayStack stack{entries.data()};
    int hits = 0;
    int wrong = 0;
    for (int i = 0; i < 5000; ++i) {
        const Ray ray = {random.in_cube() * 2, normalize(random.in_cube())};
        Traversal<Query::closest> walk;
        for (walk.start(geometry, ray, kFarthest); walk.is_busy();) {
            if (walk.has_node()) walk.visit_node(geometry, stack);
            walk.resume(geometry, stack, [&] { return ray; });
            if (walk.has_triangle() && random.unit() < 0.1f)
                walk.visit_triangle(geometry, AllOpaque{});
            if (walk.has_instance() && random.unit() < 0.5f)
                walk.enter_instance(geometry, stack, ray);
        }
        const Hit late = walk.hit();
        const Hit early = trace<Query::closest>(geometry, ray, kFarthest);
        hits += early.instance != kNoInstance ? 1 : 0;
        wrong +=
            late.t != early.t || late.instance != early.instance || late.triangle != early.triangle
                ? 1
                : 0;
    }
    CHECK(hits > 500);
    CHECK(wrong == 0);
}

TEST_CASE("the rays of a beam hit what they hit alone") {
    Random random;
    std::vector<Affine> placements(6);
    for (Affine& placement : placements) placement = any_placement(random);
    const SceneSnapshot scene = scene_of(soup(random, 600), placements);
    const Geometry geometry = scene.view().geometry;
    Beam beam;
    int hits = 0;
    int wrong = 0;
    for (int i = 0; i < 2000; ++i) {
        // One beam in three runs along an axis, so that its directions differ in sign.
        const Ray middle = {random.in_cube() * 3,
                            i % 3 == 0 ? Vec3{0, -1, 0} : normalize(random.in_cube())};
        std::vector<Ray> rays(16);
        for (Ray& ray : rays)
            ray = {middle.origin + random.in_cube() * (i % 2 == 0 ? 0 : 0.01f),
                   middle.direction + random.in_cube() * (i % 5 == 0 ? 0 : 0.005f)};
        if (!beam.gather(geometry, rays)) continue;
        for (const Ray& ray : rays) {
            const Hit alone = trace<Query::closest>(geometry, ray, kFarthest);
            const Hit found = beam.trace(geometry, ray, AllOpaque{});
            hits += alone.instance != kNoInstance ? 1 : 0;
            wrong += found.t != alone.t || found.instance != alone.instance ? 1 : 0;
        }
    }
    CHECK(hits > 1000);
    CHECK(wrong == 0);
}

TEST_CASE("the BVH finds what brute force finds") {
    Random random;
    for (const auto& sizes : {std::pair{1u, 1}, {2u, 2}, {9u, 40}, {3000u, 1}, {300u, 12}}) {
        const Mesh mesh = soup(random, sizes.first);
        std::vector<Affine> placements(static_cast<std::size_t>(sizes.second));
        for (Affine& placement : placements) placement = any_placement(random);
        const SceneSnapshot scene = scene_of(mesh, placements);
        const Geometry geometry = scene.view().geometry;

        int hits = 0;
        int wrong = 0;
        for (std::size_t i = 0; i < 3000; ++i) {
            // Aimed near a triangle, and one time in three along an axis.
            const Face& face = mesh.faces[i % mesh.faces.size()];
            const Double3 middle =
                (mesh.positions[face[0]] + mesh.positions[face[1]] + mesh.positions[face[2]]) *
                (1.0 / 3);
            const Vec3 target =
                to_float(placements[i % placements.size()].point(middle) - scene.geometry->origin);
            const Vec3 direction = i % 3 == 0 ? Vec3{0, -1, 0} : normalize(random.in_cube());
            const Ray ray = {target - direction * 2 + random.in_cube() * 0.01f, direction};

            const ExactHit exact =
                brute_force(mesh, placements, to_double(ray.origin) + scene.geometry->origin,
                            to_double(direction));
            const Hit hit = trace<Query::closest>(geometry, ray, kFarthest);
            const auto blocked = [&](double t_max) {
                return trace<Query::any>(geometry, ray, static_cast<float>(t_max)).instance !=
                       kNoInstance;
            };
            if (std::isinf(exact.t)) {
                wrong += hit.instance != kNoInstance || blocked(1e30) ? 1 : 0;
                continue;
            }
            ++hits;
            const bool right = hit.instance != kNoInstance && std::abs(hit.t - exact.t) < 1e-3 &&
                               geometry.instances[hit.instance].label == exact.object &&
                               (hit.front != 0) == exact.front && blocked(exact.t + 1e-3) &&
                               !blocked(exact.t - 1e-3);
            wrong += right ? 0 : 1;
        }
        CHECK(wrong == 0);
        CHECK(hits > 300);
    }
}

TEST_CASE("no ray escapes a closed mesh, even one aimed at a vertex or along an edge") {
    Random random;
    Mesh bumpy = make_sphere();
    for (Double3& p : bumpy.positions)
        p = p * (1 + 0.1 * std::sin(9 * p.x) * std::sin(7 * p.y + p.z));
    for (const Mesh& mesh : {bumpy, make_cube()}) {
        for (const Affine& placement :
             {Affine{}, any_placement(random) * scaling({1e-3, 1e-3, 1e-3}),
              translation({1e6, -2e6, 5e5}) * any_placement(random)}) {
            const SceneSnapshot scene =
                scene_of(mesh, {placement, translation({3, 3, 3}) * placement});
            const auto in_world = [&](Double3 p) {
                return to_float(placement.point(p) - scene.geometry->origin);
            };
            int escaped = 0;
            for (std::size_t i = 0; i < 100'000; ++i) {
                const Face& face = mesh.faces[random.bits() % mesh.faces.size()];
                const Double3 target =
                    mix(mesh.positions[face[i % 3]], mesh.positions[face[(i + 1) % 3]],
                        i % 2 == 0 ? 0 : random.unit());
                const Vec3 origin =
                    in_world(i % 5 == 0 ? Double3{} : to_double(random.in_cube() * 0.4f));
                const Ray ray = {origin, in_world(target) - origin};
                escaped += trace<Query::closest>(scene.view().geometry, ray, kFarthest).instance ==
                                   kNoInstance
                               ? 1
                               : 0;
            }
            CHECK(escaped == 0);
        }
    }
}

TEST_CASE("a ray that leaves a corner of a closed mesh is still inside it") {
    Random random;
    const Mesh cube = make_cube();
    for (int trial = 0; trial < 10; ++trial) {
        const Affine placement = any_placement(random);
        const SceneSnapshot scene = scene_of(cube, {placement});
        const Geometry geometry = scene.view().geometry;
        int leaks = 0;
        for (std::size_t i = 0; i < 20'000; ++i) {
            const Vec3 origin = to_float(placement.point(to_double(random.in_cube() * 0.9f)) -
                                         scene.geometry->origin);
            const Double3 edge = {i % 2 == 0 ? 1 : random.between(-1, 1), i % 4 < 2 ? 1.0 : -1.0,
                                  -1};
            const Ray ray = {
                origin,
                normalize(to_float(placement.point(edge) - scene.geometry->origin) - origin)};
            const SurfaceInteraction surface =
                surface_at(geometry, ray, trace<Query::closest>(geometry, ray, kFarthest));
            const Vec3 onward = normalize(random.in_cube());
            const Hit next = trace<Query::closest>(
                geometry, {offset_ray_origin(surface, onward, false), onward}, kFarthest);
            leaks += next.instance == kNoInstance || next.front != 0 ? 1 : 0;
        }
        CHECK(leaks == 0);
    }
}

TEST_CASE("of coincident opposite faces, a ray meets the one that faces it") {
    Random random;
    Mesh mesh = make_rectangle();
    mesh.faces.insert(mesh.faces.end(), {{1, 0, 3}, {1, 3, 2}});  // cut along the other diagonal
    const Affine tilt = euler_rotation({20, 30, 40});
    for (Double3& p : mesh.positions) p = tilt.point(p);
    const SceneSnapshot scene = scene_of(mesh, {Affine{}});
    int backs = 0;
    for (int i = 0; i < 20'000; ++i) {
        const Vec3 origin = normalize(random.in_cube()) * 4;
        const Vec3 target =
            to_float(tilt.point({random.between(-0.9f, 0.9f), random.between(-0.9f, 0.9f), 0}));
        backs += trace<Query::closest>(scene.view().geometry, {origin, target - origin}, kFarthest)
                             .front == 0
                     ? 1
                     : 0;
    }
    CHECK(backs == 0);
}

TEST_CASE("the builder bounds the depth, whatever the items") {
    std::vector<Bounds> nested;  // each holds the next, which the area heuristic peels one by one
    for (float size = 1e15f; size > 1e-15f; size /= 1.5f) nested.push_back({splat(0), splat(size)});
    const std::vector<Bounds> identical(5000, Bounds{splat(1), splat(2)});
    CHECK(depth_of(build_bvh(nested, 0.5f, 1000), 0) > 8);
    CHECK(depth_of(build_bvh(nested, 0.5f, 8), 0) <= 8);
    CHECK(depth_of(build_bvh(identical, 0.5f, 13), 0) <= 13);
    CHECK(build_bvh(identical, 0.5f, 13).order.size() == identical.size());
}

TEST_CASE("a ray through thousands of nested boxes on both levels stays within the stack") {
    Mesh nested;
    std::vector<Affine> placements;
    for (uint32_t i = 0; i < 2000; ++i) {
        const double size = std::pow(0.99, i);
        nested.positions.insert(nested.positions.end(),
                                {{size, 0, 0}, {0, size, 0}, {size, size, size}});
        nested.faces.push_back({3 * i, 3 * i + 1, 3 * i + 2});
        if (i % 10 == 0) placements.push_back(scaling({size, size, size}));
    }
    const SceneSnapshot scene = scene_of(nested, placements);
    const std::size_t used =
        stack_used(scene.view().geometry, {{1e-22f, 1e-22f, 1e-22f}, {0.001f, 0.001f, 1}});
    CHECK(used > 10);
    CHECK(used <= kStackCapacity);
}

}  // namespace
}  // namespace raymill::test
