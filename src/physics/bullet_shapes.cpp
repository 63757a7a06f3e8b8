#include "physics/bullet_shapes.h"

#include <bit>

namespace raymill {

HullShape::HullShape(const ConvexPart& part, const Affine& to_body, float margin, float reach)
    : blocks_((part.coarse_count + kLanes - 1) / kLanes),
      inner_point_(to_bullet(to_body.point(part.centroid))),
      reach_(reach) {
    m_shapeType = CUSTOM_CONVEX_SHAPE_TYPE;
    m_collisionMargin = margin;
    for (std::size_t i = 0; i < kLanes * blocks_.size(); ++i) {
        const btVector3 point = to_bullet(to_body.point(part.vertices[i % part.coarse_count]));
        blocks_[i / kLanes].x[i % kLanes] = point.x();
        blocks_[i / kLanes].y[i % kLanes] = point.y();
        blocks_[i / kLanes].z[i % kLanes] = point.z();
    }
}

btVector3 HullShape::localGetSupportingVertexWithoutMargin(const btVector3& direction) const {
    using Indices = int __attribute__((vector_size(4 * kLanes)));
    Lanes most = Lanes{} - BT_LARGE_FLOAT;
    Indices best{};
    Indices index{};
    for (const Block& block : blocks_) {
        const Lanes height =
            block.x * direction.x() + block.y * direction.y() + block.z * direction.z();
        best = height > most ? index : best;
        most = height > most ? height : most;
        index += 1;
    }
    float highest = most[0];
    for (std::size_t i = 1; i < kLanes; ++i) highest = std::max(highest, most[i]);
    unsigned winners = 1u << (kLanes - 1);  // A NaN has no winner.
    for (std::size_t i = 0; i < kLanes; ++i) winners |= (most[i] == highest ? 1u : 0u) << i;
    const int lane = std::countr_zero(winners);
    const Block& block = blocks_[static_cast<std::size_t>(best[lane])];
    return {block.x[lane], block.y[lane], block.z[lane]};
}

void HullShape::batchedUnitVectorGetSupportingVertexWithoutMargin(const btVector3* directions,
                                                                  btVector3* vertices,
                                                                  int count) const {
    for (int i = 0; i < count; ++i)
        vertices[i] = localGetSupportingVertexWithoutMargin(directions[i]);
}

void HullShape::getAabb(const btTransform& pose, btVector3& low, btVector3& high) const {
    for (int axis = 0; axis < 3; ++axis) {
        const btVector3& way = pose.getBasis()[axis];
        const float center = pose.getOrigin()[axis];
        low[axis] = center + way.dot(localGetSupportingVertexWithoutMargin(-way)) - reach_;
        high[axis] = center + way.dot(localGetSupportingVertexWithoutMargin(way)) + reach_;
    }
}

ObstacleShape::ObstacleShape(const Obstacle& obstacle, const SimulationSpace& space, int axis)
    : obstacle_(obstacle), space_(space), axis_(axis) {
    // Bullet would take its "custom" concave type for a distance field. It has no class of this
    // type.
    m_shapeType = FAST_CONCAVE_MESH_PROXYTYPE;
}

void ObstacleShape::processAllTriangles(btTriangleCallback* callback, const btVector3& low,
                                        const btVector3& high) const {
    obstacle_.find_triangles({space_.in_world(low), space_.in_world(high)}, triangles_);
    for (std::size_t i = 0; i < triangles_.size(); ++i) {
        const auto& [a, b, c] = triangles_[i];
        if (to_bullet(normalize(cross(b - a, c - a))).closestAxis() != axis_) continue;
        std::array corners = {space_.point(a), space_.point(b), space_.point(c)};
        callback->processTriangle(corners.data(), 0, static_cast<int>(i));
    }
}

// For a body of several parts, Bullet asks for this box in that body's axes.
void ObstacleShape::getAabb(const btTransform& pose, btVector3& low, btVector3& high) const {
    btTransformAabb(space_.point(obstacle_.box().low), space_.point(obstacle_.box().high), 0, pose,
                    low, high);
}

}  // namespace raymill
