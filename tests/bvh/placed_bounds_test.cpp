#include "bvh/placed_bounds.h"

#include "assets/shapes.h"
#include "bvh/convert.h"
#include "loader/prepared_mesh.h"
#include "support/check.h"
#include "support/statistics.h"

namespace raymill::test {
namespace {

TEST_CASE("the box of a turned mesh holds every vertex, and little more") {
    const PreparedMesh ball = prepare_mesh(make_sphere());
    Random random;
    for (int i = 0; i < 50; ++i) {
        const Affine transform = translation(to_double(random.in_cube() * 5)) *
                                 euler_rotation(to_double(random.in_cube() * 180)) *
                                 scaling({1, i % 2 == 0 ? -2.0 : 1.0, 1});
        Box exact;
        for (const Triangle& triangle : ball.triangles) {
            const auto [a, b, c] = corners_of(triangle);
            for (const Vec3 corner : {a, b, c}) exact.add(transform.point(to_double(corner)));
        }
        const Box box = placed_bounds(ball.nodes, ball.bounds, transform);
        CHECK(largest(box.low - exact.low) < 1e-12);
        CHECK(largest(exact.high - box.high) < 1e-12);
        CHECK(length(box.size()) < 1.2 * length(exact.size()));
    }
}

}  // namespace
}  // namespace raymill::test
