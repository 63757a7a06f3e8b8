#include "physics/rigid_world.h"

namespace raymill {
namespace {

constexpr int kSolverIterations = 20;

// The broad phase takes whatever lies beyond this to be at its edge, which costs only time.
constexpr float kFarthestUnits = 1e5f;

// Bullet allocates more when these pools are used up.
btDefaultCollisionConstructionInfo small_pools() {
    btDefaultCollisionConstructionInfo info;
    info.m_defaultMaxPersistentManifoldPoolSize = 512;
    info.m_defaultMaxCollisionAlgorithmPoolSize = 512;
    return info;
}

// Bullet multiplies the frictions of a pair, which thus gets the geometric mean of its two.
void set_material(btCollisionObject& object, const PhysicsMaterial& material) {
    object.setFriction(static_cast<float>(std::sqrt(material.friction)));
    object.setRestitution(static_cast<float>(material.restitution));
}

}  // namespace

// A pair bounces as much as the bouncier of its two.
class RigidWorld::Dynamics : public btDiscreteDynamicsWorld {
  public:
    using btDiscreteDynamicsWorld::btDiscreteDynamicsWorld;

    void solveConstraints(btContactSolverInfo& info) override {
        for (int i = 0; i < getDispatcher()->getNumManifolds(); ++i) {
            btPersistentManifold& pair = *getDispatcher()->getManifoldByIndexInternal(i);
            for (int k = 0; k < pair.getNumContacts(); ++k) {
                btManifoldPoint& point = pair.getContactPoint(k);
                point.m_combinedRestitution =
                    std::max(pair.getBody0()->getRestitution(), pair.getBody1()->getRestitution());
                if (bounces_exactly) make_up_for_gap(pair, point, info.m_timeStep);
            }
        }
        btDiscreteDynamicsWorld::solveConstraints(info);
    }

    bool bounces_exactly = false;

  private:
    // Bullet takes the speed that would close a contact's gap in one step off the bounce.
    static void make_up_for_gap(const btPersistentManifold& pair, btManifoldPoint& point,
                                float seconds) {
        if (point.m_combinedRestitution == 0 || point.getDistance() <= 0) return;
        const auto velocity = [](const btCollisionObject* object, const btVector3& at) {
            const btRigidBody* body = btRigidBody::upcast(object);
            return body != nullptr
                       ? body->getVelocityInLocalPoint(at - body->getCenterOfMassPosition())
                       : btVector3(0, 0, 0);
        };
        const float closing = seconds * point.m_normalWorldOnB.dot(
                                            velocity(pair.getBody1(), point.getPositionWorldOnB()) -
                                            velocity(pair.getBody0(), point.getPositionWorldOnA()));
        point.m_combinedRestitution =
            closing > point.getDistance()
                ? point.m_combinedRestitution + point.getDistance() / closing
                : 0;
    }
};

RigidWorld::RigidWorld(std::span<Obstacle* const> obstacles, const SimulationSpace& space,
                       std::size_t most_bodies)
    : configuration_(small_pools()),
      dispatcher_(&configuration_),
      broad_phase_(-btVector3(1, 1, 1) * kFarthestUnits, btVector3(1, 1, 1) * kFarthestUnits,
                   static_cast<unsigned>(3 * obstacles.size() + most_bodies + 2), nullptr, true),
      dynamics_(
          std::make_unique<Dynamics>(&dispatcher_, &broad_phase_, &solver_, &configuration_)) {
    dispatcher_.registerCollisionCreateFunc(CUSTOM_CONVEX_SHAPE_TYPE, TRIANGLE_SHAPE_PROXYTYPE,
                                            &face_contacts_);
    dynamics_->getDispatchInfo().m_deterministicOverlappingPairs = true;
    dynamics_->setForceUpdateAllAabbs(false);
    btContactSolverInfo& solver = dynamics_->getSolverInfo();
    solver.m_numIterations = kSolverIterations;
    solver.m_splitImpulsePenetrationThreshold = 0;  // Pushing bodies apart gives them no speed.
    solver.m_restitutionVelocityThreshold = kTypicalSize / 2;
    solver.m_solverMode |= SOLVER_USE_2_FRICTION_DIRECTIONS;
    for (const Obstacle* obstacle : obstacles) {
        const Double3 size = obstacle->box().size();
        for (std::size_t axis = 0; axis < 3; ++axis) {
            if (!(size[(axis + 1) % 3] > 0 && size[(axis + 2) % 3] > 0)) continue;
            btCollisionObject& object = obstacles_.emplace_back();
            object.setCollisionShape(
                &shapes_.emplace_back(*obstacle, space, static_cast<int>(axis)));
            object.setActivationState(ISLAND_SLEEPING);
            set_material(object, obstacle->description().physics);
            dynamics_->addCollisionObject(&object, btBroadphaseProxy::StaticFilter,
                                          ~btBroadphaseProxy::StaticFilter);
        }
    }
}

RigidWorld::~RigidWorld() = default;

void RigidWorld::add(RigidBody& body, const PhysicsMaterial& material, int index) {
    set_material(body.bullet(), material);
    body.bullet().setUserIndex(index);
    dynamics_->addRigidBody(&body.bullet());
}

void RigidWorld::remove(RigidBody& body) { dynamics_->removeRigidBody(&body.bullet()); }

void RigidWorld::freeze(RigidBody& body) {
    remove(body);
    body.bullet().setMassProps(0, {0, 0, 0});
    body.bullet().updateInertiaTensor();
    body.bullet().setLinearVelocity({0, 0, 0});
    body.bullet().setAngularVelocity({0, 0, 0});
    dynamics_->addRigidBody(&body.bullet());
}

void RigidWorld::bounce_exactly(float least_speed) {
    dynamics_->bounces_exactly = true;
    dynamics_->getSolverInfo().m_restitutionVelocityThreshold = least_speed;
}

void RigidWorld::step(float seconds) {
    dynamics_->stepSimulation(seconds, 0);
    contacts_.clear();
    for (int i = 0; i < dispatcher_.getNumManifolds(); ++i) {
        const btPersistentManifold& pair = *dispatcher_.getManifoldByIndexInternal(i);
        if (pair.getNumContacts() == 0) continue;
        const int a = pair.getBody0()->getUserIndex();
        const int b = pair.getBody1()->getUserIndex();
        Contact& contact =
            contacts_.emplace_back(Contact{std::max(a, b), std::min(a, b), -BT_LARGE_FLOAT});
        for (int k = 0; k < pair.getNumContacts(); ++k) {
            const btManifoldPoint& point = pair.getContactPoint(k);
            if (-point.getDistance() <= contact.depth) continue;
            contact.depth = -point.getDistance();
            contact.lift = a > b ? point.m_normalWorldOnB.z() : -point.m_normalWorldOnB.z();
        }
    }
}

}  // namespace raymill
