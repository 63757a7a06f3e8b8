#pragma once

#include "physics/face_contact.h"
#include "physics/rigid_body.h"

namespace raymill {

// A fresh Bullet world among obstacles. The same calls give the same bits on any thread or process,
// because steps are fixed, and no order in it depends on an address.
class RigidWorld {
  public:
    static constexpr int kStepsPerSecond = 240;

    // A body's size is about this many of Bullet's units.
    static constexpr float kTypicalSize = 8;

    RigidWorld(std::span<Obstacle* const> obstacles, const SimulationSpace& space,
               std::size_t most_bodies);
    RigidWorld(const RigidWorld&) = delete;
    RigidWorld& operator=(const RigidWorld&) = delete;
    ~RigidWorld();

    // A body must outlive the world, unless it is removed. Contacts name it by `index`.
    void add(RigidBody& body, const PhysicsMaterial& material, int index);
    void remove(RigidBody& body);

    // Makes a body stand still for good, like an obstacle.
    void freeze(RigidBody& body);

    // From now on, a body bounces as fast as its restitution says, even if it is stopped just
    // before it touches. Below this speed, in Bullet's units, nothing bounces.
    void bounce_exactly(float least_speed);

    void step(float seconds = 1.0f / kStepsPerSecond);

    struct Contact {
        int first, second;  // The second is -1 for an obstacle, and is otherwise the lower index.
        float depth;        // of the overlap; it is negative for a gap
        float lift;         // the upward part of the direction in which the first is pushed
    };

    // Lists each pair of shapes that were within reach of each other at the start of the last step.
    const std::vector<Contact>& contacts() const { return contacts_; }

  private:
    class Dynamics;

    std::deque<ObstacleShape> shapes_;
    std::deque<btCollisionObject> obstacles_;
    FaceContacts face_contacts_;
    btDefaultCollisionConfiguration configuration_;
    btCollisionDispatcher dispatcher_;
    bt32BitAxisSweep3 broad_phase_;
    btSequentialImpulseConstraintSolver solver_;
    std::unique_ptr<Dynamics> dynamics_;
    std::vector<Contact> contacts_;
};

}  // namespace raymill
