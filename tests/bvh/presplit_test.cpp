// A triangle that the tree holds in several leaves must still act as one.
#include "bvh/presplit.h"

#include <fmt/core.h>

#include "assets/shapes.h"
#include "bvh/convert.h"
#include "kernels/geometry/traversal.h"
#include "support/process.h"
#include "support/render.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

const Affine kTilt = euler_rotation({20, 30, 40});

// A tilted cube, and many specks that make its triangles stand out as large. They are far too small
// to be met.
struct SpeckledCube {
    Scratch scratch;
    std::filesystem::path file;

    SpeckledCube() {
        Mesh mesh;
        mesh.append(make_cube(), kTilt);
        Random random;
        for (uint32_t i = 0; i < 3000; ++i) {
            const auto first = static_cast<uint32_t>(mesh.positions.size());
            const Double3 at = to_double(random.in_cube() * 0.5f);
            mesh.positions.insert(mesh.positions.end(),
                                  {at, at + Double3{1e-5, 0, 0}, at + Double3{0, 1e-5, 0}});
            mesh.faces.push_back({first, first + 1, first + 2});
        }
        std::string text;
        for (const Double3 p : mesh.positions) text += fmt::format("v {} {} {}\n", p.x, p.y, p.z);
        for (const Face& f : mesh.faces)
            text += fmt::format("f {} {} {}\n", f[0] + 1, f[1] + 1, f[2] + 1);
        file = scratch.write("cube.obj", text);
    }

    // From its middle.
    FloatImage seen(Backend backend, const char* material, const Words& settings) const {
        return render(backend,
                      fmt::format(R"({{"materials": {{"m": {}}},
            "objects": {{"cube": {{"file": "{}", "material": "m"}}}},
            "environment": {{"visible": false}},
            "camera": {{"position": [0, 0, 0], "look_at": [1, 1, 1], "fov_x": 120}}}})",
                                  material, file.string()),
                      settings);
    }
};

TEST_CASE("a triangle's pieces cover it, and there are at most half as many again as triangles") {
    Random random;
    std::vector<Corners> triangles;
    for (int i = 0; i < 500; ++i) {
        const Vec3 at = random.in_cube();
        const float size = std::pow(10.0f, random.between(-4, 0));
        triangles.push_back({at, at + random.in_cube() * size, at + random.in_cube() * size});
    }
    const Pieces pieces = presplit(triangles);
    CHECK(pieces.boxes.size() > 550);
    CHECK(pieces.boxes.size() <= 750);
    int uncovered = 0;
    for (uint32_t i = 0; i < 50'000; ++i) {
        const uint32_t own = pieces.triangles[i % pieces.triangles.size()];
        const Corners& t = triangles[own];
        const Vec2 at =
            sample_triangle({random.between(0.01f, 0.99f), random.between(0.01f, 0.99f)});
        const Vec3 point = t.a + ((t.b - t.a) * at.x + (t.c - t.a) * at.y);
        bool is_covered = false;
        for (std::size_t k = 0; k < pieces.boxes.size() && !is_covered; ++k) {
            const Bounds& box = pieces.boxes[k];
            is_covered = pieces.triangles[k] == own &&
                         smallest(minimum(point - box.low, box.high - point)) >= 0;
        }
        uncovered += is_covered ? 0 : 1;
    }
    CHECK(uncovered == 0);
}

TEST_CASE("no ray escapes along the edges of triangles that were cut") {
    const SpeckledCube cube;
    const ObjectDescription object{.file = InputFile{cube.file}, .settings = {.y_up = false}};
    const SceneSnapshot scene =
        *snapshot_of({.objects = {{std::make_shared<ObjectDescription>(object), {}}}});
    const PreparedMesh& mesh = *scene.geometry->meshes.at(0);
    REQUIRE(mesh.faces == 3012);
    REQUIRE(mesh.triangles.size() > 4000);
    Random random;
    int escaped = 0;
    for (int i = 0; i < 200'000; ++i) {
        const double along = random.between(-1, 1);
        const Double3 target =
            kTilt.point(i % 2 == 0 ? Double3{along, 1, -1} : Double3{along, along, 1});
        const Double3 inside = kTilt.point(to_double(random.in_cube() * 0.99f));
        const Vec3 origin = to_float(target + (inside - target) * (i % 4 < 2 ? 1 : 0.01));
        const Hit hit = trace<Query::closest, Levels::one>(
            scene.view().geometry, {origin, to_float(target) - origin}, kFarthest);
        escaped += hit.instance == kNoInstance ? 1 : 0;
    }
    CHECK(escaped == 0);
}

TEST_ON_EACH_BACKEND("a triangle that was cut is as opaque and as bright as a whole one") {
    const SpeckledCube cube;
    const FloatImage veil =
        cube.seen(backend, R"({"opacity": 0.5})", {"render.spp=256", "render.bounces=0"});
    double coverage = 0;
    for (std::size_t i = 0; i < veil.pixel_count(); ++i) coverage += veil.at(i, 0)[3];
    CHECK(coverage / static_cast<double>(veil.pixel_count()) == near(0.5, 0.003));

    const FloatImage glow = cube.seen(
        backend, R"({"base_color": 0.5, "specular": 0, "emission": 1, "double_sided": true})",
        {"render.bounces=1"});
    CHECK(mean_color(glow).x == near(1.5, 0.005));
}

}  // namespace
}  // namespace raymill::test
