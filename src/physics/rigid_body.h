#pragma once

#include <deque>

#include "physics/bullet_shapes.h"
#include "physics/solid.h"

namespace raymill {

// These are shares of the smallest body's size in a simulation.
constexpr double kMargin = 0.0015;
constexpr double kObstacleError = 0.004;

// Returns the density times the volume of the solid's parts.
double mass_of(const Solid& solid);

// A solid as Bullet has it: about its centre of mass, along its principal axes, and with coarse
// hulls. It starts where the solid is.
class RigidBody {
  public:
    // `reach` is a share of the solid's size, and `margin` is in Bullet's units.
    RigidBody(Solid& solid, const SimulationSpace& space, float mass, float margin, float reach);

    btRigidBody& bullet() { return *bullet_; }
    const btRigidBody& bullet() const { return *bullet_; }

    // Returns the solid's size in Bullet's units.
    float size() const { return size_; }

    // Returns about the least width of its thinnest part, as a share of its size.
    float thickness() const { return thickness_; }

    // A body is pushed out of a triangle on the side of its centroid, and a thin one that slaps
    // down can get its centroid across in one step. This takes it back, and stops it.
    void undo_tunnelling(const btTransform& before_step, std::span<Obstacle* const> obstacles);

    // Moves the solid to where Bullet has the body.
    void update_solid() const;

  private:
    Solid& solid_;
    SimulationSpace space_;
    float size_;
    float thickness_ = 1;
    btVector3 core_{0, 0, 0};  // the centroid of its thinnest part
    Affine unmoved_to_body_;   // from the world, with the solid where its job put it
    std::deque<HullShape> hulls_;
    std::unique_ptr<PartsShape> parts_;  // null if there is one hull
    std::unique_ptr<btRigidBody> bullet_;
};

}  // namespace raymill
