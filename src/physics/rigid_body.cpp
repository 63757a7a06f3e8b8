#include "physics/rigid_body.h"

namespace raymill {
namespace {

// A needle would spin too fast for the time step, so no moment of inertia is below this share of
// the largest.
constexpr float kLeastInertia = 0.05f;

constexpr float kThinBelow = 0.1f;  // as a share of a body's size

double volume_of(const Solid& solid) {
    double volume = 0;
    for (const ConvexPart& part : solid.parts()) volume += part.volume;
    return volume;
}

Double3 center_of_mass(const Solid& solid) {
    const double volume = volume_of(solid);
    Double3 center;
    for (const ConvexPart& part : solid.parts())
        center = center + part.centroid * (part.volume / volume);
    return solid.file_to_world().point(center);
}

// Returns the covariance of a part's points about `center`, after a transform.
btMatrix3x3 covariance_of(const ConvexPart& part, const Affine& m, Double3 center) {
    const Affine half = m * Affine{part.covariance[0], part.covariance[1], part.covariance[2], {}};
    const Double3 offset = m.point(part.centroid) - center;
    btMatrix3x3 result;
    for (std::size_t i = 0; i < 3; ++i)
        result[static_cast<int>(i)] =
            to_bullet(half.vector({m.x[i], m.y[i], m.z[i]}) + offset * offset[i]);
    return result;
}

// Returns the covariance of the solid's points about `center`, in the world's axes.
btMatrix3x3 covariance_of(const Solid& solid, Double3 center, double scale) {
    const Affine m = scaling({scale, scale, scale}) * solid.file_to_world();
    const double volume = volume_of(solid);
    btMatrix3x3 sum(0, 0, 0, 0, 0, 0, 0, 0, 0);
    for (const ConvexPart& part : solid.parts())
        sum += covariance_of(part, m, center * scale) * static_cast<float>(part.volume / volume);
    return sum;
}

// A plate of width w has the variance w * w / 12 across it.
float least_width(const ConvexPart& part, const Affine& transform) {
    btMatrix3x3 spread = covariance_of(part, transform, transform.point(part.centroid));
    btMatrix3x3 axes;
    spread.diagonalize(axes, 1e-6f, 32);
    return std::sqrt(12 * std::max(0.0f, std::min({spread[0][0], spread[1][1], spread[2][2]})));
}

// A quaternion gives a matrix that is orthonormal to the precision of a double.
Affine orthonormal(const btMatrix3x3& basis) {
    btQuaternion q;
    basis.getRotation(q);
    return quaternion_rotation({q.w(), q.x(), q.y(), q.z()});
}

}  // namespace

double mass_of(const Solid& solid) {
    return solid.description().physics.density * volume_of(solid) *
           std::abs(solid.file_to_world().determinant());
}

RigidBody::RigidBody(Solid& solid, const SimulationSpace& space, float mass, float margin,
                     float reach)
    : solid_(solid), space_(space), size_(static_cast<float>(solid.size() * space.scale)) {
    const Double3 center = center_of_mass(solid);
    btMatrix3x3 spread = covariance_of(solid, center, space.scale);
    btMatrix3x3 axes;
    spread.diagonalize(axes, 1e-6f, 32);
    btVector3 inertia(spread[1][1] + spread[2][2], spread[0][0] + spread[2][2],
                      spread[0][0] + spread[1][1]);
    const float least = kLeastInertia * std::max(inertia[inertia.maxAxis()], size_ * size_ / 100);
    inertia.setMax({least, least, least});

    const Affine world_to_body = (translation(center) * orthonormal(axes)).inverse();
    unmoved_to_body_ = world_to_body * solid.move();
    const Affine file_to_body =
        scaling({space.scale, space.scale, space.scale}) * world_to_body * solid.file_to_world();
    for (const ConvexPart& part : solid.parts()) {
        hulls_.emplace_back(part, file_to_body, margin, reach * size_);
        if (const float own = least_width(part, file_to_body) / size_; own < thickness_) {
            thickness_ = own;
            core_ = to_bullet(file_to_body.point(part.centroid));
        }
    }
    btCollisionShape* shape = &hulls_[0];
    if (hulls_.size() > 1) {
        parts_ = std::make_unique<PartsShape>(reach * size_);
        for (HullShape& hull : hulls_) parts_->addChildShape(btTransform::getIdentity(), &hull);
        shape = parts_.get();
    }
    btRigidBody::btRigidBodyConstructionInfo info(mass, nullptr, shape, inertia * mass);
    info.m_startWorldTransform = btTransform(axes, space.point(center));
    bullet_ = std::make_unique<btRigidBody>(info);
}

void RigidBody::undo_tunnelling(const btTransform& before_step,
                                std::span<Obstacle* const> obstacles) {
    if (thickness_ >= kThinBelow) return;
    const Double3 start = space_.in_world(before_step * core_);
    const Double3 end = space_.in_world(bullet_->getWorldTransform() * core_);
    const auto is_crossed = [&](const Obstacle* each) {
        return each->count_between(start, end) > 0;
    };
    if (start == end || std::ranges::none_of(obstacles, is_crossed)) return;
    bullet_->translate(to_bullet((start - end) * space_.scale));
    bullet_->setLinearVelocity({0, 0, 0});
}

void RigidBody::update_solid() const {
    const btTransform& pose = bullet_->getWorldTransform();
    solid_.set_move(translation(space_.in_world(pose.getOrigin())) * orthonormal(pose.getBasis()) *
                    unmoved_to_body_);
}

}  // namespace raymill
