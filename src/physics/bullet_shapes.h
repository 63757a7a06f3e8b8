// Gives Bullet our hulls and obstacles as shapes, without copying an obstacle's triangles.
#pragma once

#include <btBulletDynamicsCommon.h>

#include "physics/convex_part.h"
#include "physics/obstacle.h"

namespace raymill {

inline btVector3 to_bullet(Double3 v) {
    return {static_cast<float>(v.x), static_cast<float>(v.y), static_cast<float>(v.z)};
}

inline Double3 from_bullet(const btVector3& v) { return {v.x(), v.y(), v.z()}; }

// Bullet works in floats with fixed tolerances, so its world is moved and scaled.
struct SimulationSpace {
    Double3 origin;
    double scale = 1;

    btVector3 point(Double3 in_world) const { return to_bullet((in_world - origin) * scale); }
    Double3 in_world(const btVector3& point) const {
        return origin + from_bullet(point) * (1 / scale);
    }
};

// In both shapes of a moving body, `reach` is the distance within which contacts are found.
class HullShape : public btConvexInternalShape {
  public:
    HullShape(const ConvexPart& part, const Affine& to_body, float margin, float reach);

    btVector3 localGetSupportingVertexWithoutMargin(const btVector3& direction) const override;
    void batchedUnitVectorGetSupportingVertexWithoutMargin(const btVector3* directions,
                                                           btVector3* vertices,
                                                           int count) const override;
    void getAabb(const btTransform& pose, btVector3& low, btVector3& high) const override;
    btScalar getContactBreakingThreshold(btScalar /*share*/) const override { return reach_; }
    void calculateLocalInertia(btScalar /*mass*/, btVector3& /*inertia*/) const override {}
    const char* getName() const override { return "hull"; }

    const btVector3& inner_point() const { return inner_point_; }

  private:
    // Points are stored in blocks, so that the compiler can test a block at once.
    static constexpr std::size_t kLanes = 8;
    using Lanes = float __attribute__((vector_size(4 * kLanes)));
    struct Block {
        Lanes x, y, z;
    };

    std::vector<Block> blocks_;
    btVector3 inner_point_;
    float reach_;
};

class PartsShape : public btCompoundShape {
  public:
    explicit PartsShape(float reach) : reach_(reach) {}
    btScalar getContactBreakingThreshold(btScalar /*share*/) const override { return reach_; }

  private:
    float reach_;
};

// Bullet keeps four contacts for each pair of shapes, which is too few for a body in the corner of
// a bin. So an obstacle is three shapes, each with the triangles that face mostly along one axis.
class ObstacleShape : public btConcaveShape {
  public:
    ObstacleShape(const Obstacle& obstacle, const SimulationSpace& space, int axis);

    void processAllTriangles(btTriangleCallback* callback, const btVector3& low,
                             const btVector3& high) const override;
    void getAabb(const btTransform& pose, btVector3& low, btVector3& high) const override;
    btScalar getContactBreakingThreshold(btScalar /*share*/) const override {
        return BT_LARGE_FLOAT;  // The smaller of a pair's two counts.
    }
    void setLocalScaling(const btVector3& /*scaling*/) override {}
    const btVector3& getLocalScaling() const override { return unscaled_; }
    void calculateLocalInertia(btScalar /*mass*/, btVector3& /*inertia*/) const override {}
    const char* getName() const override { return "obstacle"; }

  private:
    const Obstacle& obstacle_;
    SimulationSpace space_;
    int axis_;
    btVector3 unscaled_{1, 1, 1};
    mutable std::vector<WorldTriangle> triangles_;
};

}  // namespace raymill
