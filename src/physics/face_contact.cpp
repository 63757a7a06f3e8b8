#include "physics/face_contact.h"

#include <BulletCollision/CollisionDispatch/btCollisionObjectWrapper.h>
#include <BulletCollision/CollisionDispatch/btConvexConvexAlgorithm.h>
#include <BulletCollision/CollisionShapes/btTriangleShape.h>

namespace raymill {
namespace {

// The corners run anticlockwise about the normal.
bool is_over(const btVector3& point, const btVector3* corners, const btVector3& normal) {
    for (int i = 0; i < 3; ++i) {
        if ((corners[(i + 1) % 3] - corners[i]).cross(point - corners[i]).dot(normal) < 0)
            return false;
    }
    return true;
}

// While a corner is sunk, the hull meets the edges between the face's triangles too. Such a contact
// must not take the corner's place in the manifold.
class EdgeResult : public btManifoldResult {
  public:
    EdgeResult(const btManifoldResult& result, float margin)
        : btManifoldResult(result), margin_(margin) {}

    void addContactPoint(const btVector3& normal, const btVector3& point,
                         btScalar distance) override {
        for (int i = 0; i < m_manifoldPtr->getNumContacts(); ++i) {
            if (m_manifoldPtr->getContactPoint(i).getDistance() < std::min(distance, -margin_))
                return;
        }
        btManifoldResult::addContactPoint(normal, point, distance);
    }

  private:
    float margin_;
};

// Nor may such a contact hold the corner down.
void remove_opposed_contacts(btPersistentManifold& manifold, const btVector3& normal) {
    for (int i = manifold.getNumContacts(); i-- > 0;) {
        if (manifold.getContactPoint(i).m_normalWorldOnB.dot(normal) < 0.5f)
            manifold.removeContactPoint(i);
    }
}

class FaceContact : public btConvexConvexAlgorithm {
  public:
    using btConvexConvexAlgorithm::btConvexConvexAlgorithm;

    // An obstacle's triangles are in the world's axes.
    void processCollision(const btCollisionObjectWrapper* body,
                          const btCollisionObjectWrapper* triangle, const btDispatcherInfo& info,
                          btManifoldResult* result) override {
        const auto& hull = *static_cast<const HullShape*>(body->getCollisionShape());
        const btTransform& pose = body->getWorldTransform();
        const btVector3* corners =
            static_cast<const btTriangleShape*>(triangle->getCollisionShape())->m_vertices1;
        const btVector3 area = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
        if (!(area.length2() > 0)) return;

        const btVector3 inside = pose * hull.inner_point();
        const btVector3 normal = (area.dot(inside - corners[0]) < 0 ? -area : area).normalized();
        const btVector3 lowest =
            pose * hull.localGetSupportingVertexWithoutMargin(-normal * pose.getBasis());
        const float height = normal.dot(lowest - corners[0]);
        if (height > hull.getContactBreakingThreshold(0) + hull.getMargin()) return;

        // A corner below the plane may hang beside the triangle. It has sunk into it only if the
        // way from the corner into the hull leads through it.
        const btVector3 entry =
            height < 0 ? lowest.lerp(inside, height / normal.dot(lowest - inside)) : lowest;
        if (is_over(entry, corners, area)) {
            if (height < 0) remove_opposed_contacts(*result->getPersistentManifold(), normal);
            result->addContactPoint(normal, lowest - normal * height, height - hull.getMargin());
        } else {
            EdgeResult edges(*result, hull.getMargin());
            btConvexConvexAlgorithm::processCollision(body, triangle, info, &edges);
        }
    }
};

}  // namespace

btCollisionAlgorithm* FaceContacts::CreateCollisionAlgorithm(
    btCollisionAlgorithmConstructionInfo& info, const btCollisionObjectWrapper* hull,
    const btCollisionObjectWrapper* triangle) {
    return new (info.m_dispatcher1->allocateCollisionAlgorithm(sizeof(FaceContact)))
        FaceContact(info.m_manifold, info, hull, triangle, &depth_solver_, 0, 0);
}

}  // namespace raymill
