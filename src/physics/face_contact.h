// Finds the contact of a hull's corner with the face of a triangle.
//
// Bullet's general routine sometimes misses a corner that has sunk into a triangle, and may push a
// thin hull out on the wrong side. It is left only the contacts with a triangle's edges.
#pragma once

#include <BulletCollision/NarrowPhaseCollision/btGjkEpaPenetrationDepthSolver.h>

#include "physics/bullet_shapes.h"

namespace raymill {

// A dispatcher takes this for pairs of a HullShape and a triangle.
class FaceContacts : public btCollisionAlgorithmCreateFunc {
  public:
    btCollisionAlgorithm* CreateCollisionAlgorithm(
        btCollisionAlgorithmConstructionInfo& info, const btCollisionObjectWrapper* hull,
        const btCollisionObjectWrapper* triangle) override;

  private:
    btGjkEpaPenetrationDepthSolver depth_solver_;
};

}  // namespace raymill
