#include "physics/dynamics.h"

#include <fmt/core.h>

#include <numbers>

#include "base/error.h"
#include "physics/rigid_world.h"

namespace raymill {
namespace {

// These are shares of a body's size. Near another, it moves by less than its reach in one step.
constexpr float kReachInClip = 0.05f;
constexpr float kLongestStepInClip = 0.04f;
constexpr float kShortestStepInClip = 0.01f;
constexpr float kLongestFall = 0.004f;   // from rest, in one step
constexpr float kSleepingSpeed = 0.02f;  // a second

constexpr float kWidestTurn = 0.5f;  // radians in one step
constexpr int kMostStepsInTick = 256;
constexpr double kWidestMassRatio = 50;  // to the median, either way

constexpr std::size_t kMostMovingBodies = 1000;
constexpr double kMostBodySeconds = 100'000;

constexpr float kTickSeconds = 1.0f / Trajectory::kTicksPerSecond;

Trajectory::Key key_of(const btTransform& pose) {
    const btVector3& p = pose.getOrigin();
    const btQuaternion q = pose.getRotation();
    return {{p.x(), p.y(), p.z()}, {q.w(), q.x(), q.y(), q.z()}};
}

class ClipSimulation {
  public:
    ClipSimulation(std::span<const Body> bodies, const Arrangement& arrangement, double gravity,
                   ShapeCache& cache) {
        for (std::size_t i = 0; i < bodies.size(); ++i) {
            if (bodies[i].asset && arrangement.moves[i])
                add_body(i, bodies[i], *arrangement.moves[i], cache);
        }
        std::vector<double> masses;
        double smallest_size = Box::kInfinity, largest_size = 0;
        for (const Mover& mover : movers_) {
            if (!mover.is_dynamic()) continue;
            if (masses.empty()) space_.origin = mover.solid.center();
            masses.push_back(mass_of(mover.solid));
            smallest_size = std::min(smallest_size, mover.solid.size());
            largest_size = std::max(largest_size, mover.solid.size());
        }
        if (masses.empty()) return;
        std::ranges::sort(masses);
        space_.scale = RigidWorld::kTypicalSize / std::sqrt(smallest_size * largest_size);
        gravity_ = to_bullet({0, 0, -gravity * space_.scale});
        for (Obstacle* obstacle : obstacles_)
            obstacle->simplify(kObstacleError * smallest_size, cache);
        world_.emplace(obstacles_, space_, movers_.size());
        world_->bounce_exactly(
            std::max(RigidWorld::kTypicalSize / 2, 4 * gravity_.length() * kTickSeconds));
        for (std::size_t i = 0; i < movers_.size(); ++i) {
            const double mass = std::clamp(mass_of(movers_[i].solid) / masses[masses.size() / 2],
                                           1 / kWidestMassRatio, kWidestMassRatio);
            start(i, static_cast<float>(mass),
                  static_cast<float>(kMargin * smallest_size * space_.scale));
        }
    }

    void run(double seconds, const std::function<void()>& check_stop, Arrangement& arrangement) {
        const auto ticks =
            static_cast<std::uint32_t>(std::ceil(seconds * Trajectory::kTicksPerSecond));
        for (std::uint32_t tick = 0; world_ && tick < ticks; ++tick) {
            const int steps = steps_for_tick(tick);
            for (int step = 1; step <= steps; ++step) {
                check_stop();
                advance((tick + static_cast<double>(step) / steps) / Trajectory::kTicksPerSecond,
                        kTickSeconds / static_cast<float>(steps));
            }
            for (Mover& mover : movers_) record(mover, tick + 1);
        }
        arrangement.trajectories.resize(arrangement.moves.size());
        for (Mover& mover : movers_) {
            if (mover.path && mover.path->size() > 1)
                arrangement.trajectories[mover.index] = std::move(mover.path);
        }
    }

  private:
    // A dynamic body, or one that keyframes move.
    struct Mover {
        Mover(std::size_t own_index, Body own, const Affine& own_move, ShapeCache& cache)
            : index(own_index), source(std::move(own)), move(own_move), solid(source, cache) {}

        std::size_t index;
        Body source;  // where it starts
        Affine move;  // by which `place` took it there
        Solid solid;
        std::unique_ptr<RigidBody> body;
        std::shared_ptr<Trajectory> path;
        btTransform first_pose = btTransform::getIdentity();
        btTransform before_step = btTransform::getIdentity();
        bool is_touching = false;

        bool is_dynamic() const { return source.description->dynamic.has_value(); }
    };

    void add_body(std::size_t index, const Body& given, const Affine& move, ShapeCache& cache) {
        Body body = given;
        body.file_to_world = move * given.file_to_world;
        if (!body.description->dynamic && !body.curves) {
            obstacles_.push_back(&standing_.emplace_back(given, body.file_to_world));
            return;
        }
        const Solid& solid = movers_.emplace_back(index, std::move(body), move, cache).solid;
        if (!(solid.size() > 1e-15 && solid.size() < 1e15))
            throw InputError(given.description->where +
                             ": cannot be simulated, because its size is outside 1e-15 to 1e15");
    }

    // What has been dropped lies still until it is disturbed.
    void start(std::size_t index, float mass, float margin) {
        Mover& mover = movers_[index];
        const ObjectDescription& object = *mover.source.description;
        mover.body = std::make_unique<RigidBody>(mover.solid, space_, mover.is_dynamic() ? mass : 0,
                                                 margin, kReachInClip);
        btRigidBody& body = mover.body->bullet();
        mover.first_pose = body.getWorldTransform();
        if (!object.dynamic) {
            body.setCollisionFlags(btCollisionObject::CF_KINEMATIC_OBJECT);
            body.setActivationState(DISABLE_DEACTIVATION);
        }
        world_.value().add(*mover.body, object.physics, static_cast<int>(index));
        if (!object.dynamic) return;
        const Throw& thrown = *object.dynamic;
        mover.path = std::make_shared<Trajectory>(key_of(mover.first_pose), thrown, space_.origin,
                                                  space_.scale);
        body.setGravity(gravity_);
        body.setLinearVelocity(to_bullet(thrown.velocity * space_.scale));
        body.setAngularVelocity(to_bullet(thrown.degrees_a_second * (std::numbers::pi / 180)));
        if (object.place && object.place->mode == PlaceMode::drop && thrown.velocity == Double3{} &&
            thrown.degrees_a_second == Double3{})
            body.setActivationState(ISLAND_SLEEPING);
    }

    // The body keeps its first size.
    btTransform keyed_pose(const Mover& mover, double seconds) const {
        const Body& source = mover.source;
        const Affine now = mover.move * source.curves->placement(seconds);
        const Affine first = mover.move * source.placement;
        const auto turn_of = [](const Affine& pose) {
            const Quaternion q = rotation_of(pose);
            return btQuaternion(static_cast<float>(q[1]), static_cast<float>(q[2]),
                                static_cast<float>(q[3]), static_cast<float>(q[0]));
        };
        const Double3 center =
            now.point(first.inverse().point(space_.in_world(mover.first_pose.getOrigin())));
        return btTransform(turn_of(now) * turn_of(first).inverse() * mover.first_pose.getRotation(),
                           space_.point(center));
    }

    Box box_of(const Mover& mover, float pad) const {
        btVector3 low, high;
        mover.body->bullet().getAabb(low, high);
        return Box{space_.in_world(low), space_.in_world(high)}.padded(pad / space_.scale);
    }

    // Returns the size of the smallest body that is concerned if this one hits something within the
    // tick, or nothing if it cannot.
    std::optional<float> size_at_stake(std::size_t index, const std::vector<Box>& swept) const {
        const float own = movers_[index].body->size();
        std::optional<float> size;
        const auto is_near = [&](const Obstacle* each) {
            return each->box().overlaps(swept[index]);
        };
        if (movers_[index].is_dynamic() && std::ranges::any_of(obstacles_, is_near)) size = own;
        for (std::size_t i = 0; i < movers_.size(); ++i) {
            if (i != index && swept[i].overlaps(swept[index]) &&
                (movers_[i].is_dynamic() || movers_[index].is_dynamic()))
                size = std::min(size.value_or(own), movers_[i].body->size());
        }
        return size;
    }

    // A body in free flight needs no more than one step, however fast it is.
    int steps_for_tick(std::uint32_t tick) const {
        const float fall = gravity_.length() * kTickSeconds * kTickSeconds;
        std::vector<float> travels;
        std::vector<Box> swept;
        float needed = 1;
        for (const Mover& mover : movers_) {
            const btRigidBody& body = mover.body->bullet();
            btVector3 linear = body.getLinearVelocity(), angular = body.getAngularVelocity();
            if (!mover.is_dynamic())
                btTransformUtil::calculateVelocity(
                    body.getWorldTransform(),
                    keyed_pose(mover, (tick + 1.0) / Trajectory::kTicksPerSecond), kTickSeconds,
                    linear, angular);
            const float turn = angular.length() * kTickSeconds;
            needed = std::max(needed, turn / kWidestTurn);
            travels.push_back(linear.length() * kTickSeconds + turn * mover.body->size() / 2);
            swept.push_back(box_of(mover, travels.back() + fall));
        }
        for (std::size_t i = 0; i < movers_.size(); ++i) {
            if (!movers_[i].body->bullet().isActive()) continue;
            const std::optional<float> size = size_at_stake(i, swept);
            if (!size) continue;
            const float share = std::clamp(movers_[i].body->thickness() / 2, kShortestStepInClip,
                                           kLongestStepInClip);
            needed = std::max(
                {needed, travels[i] / (share * *size), std::sqrt(fall / (kLongestFall * *size))});
        }
        return needed < kMostStepsInTick ? static_cast<int>(std::ceil(needed)) : kMostStepsInTick;
    }

    // Bullet's velocities are those of half a step ago. Keeping them so as the step changes makes a
    // free flight an exact parabola.
    void advance(double end_seconds, float seconds) {
        for (Mover& mover : movers_) {
            btRigidBody& body = mover.body->bullet();
            mover.before_step = body.getWorldTransform();
            if (!mover.is_dynamic()) body.setWorldTransform(keyed_pose(mover, end_seconds));
            if (mover.is_dynamic() && body.isActive() && !mover.is_touching)
                body.setLinearVelocity(body.getLinearVelocity() +
                                       gravity_ * ((last_step_ - seconds) / 2));
            mover.is_touching = false;
        }
        last_step_ = seconds;
        world_.value().step(seconds);
        for (const RigidWorld::Contact& contact : world_->contacts()) {
            for (const int index : {contact.first, contact.second}) {
                if (index < 0) continue;
                Mover& mover = movers_[static_cast<std::size_t>(index)];
                if (contact.depth > -kShortestStepInClip * mover.body->size())
                    mover.is_touching = true;
            }
        }
        for (Mover& mover : movers_) {
            btRigidBody& body = mover.body->bullet();
            if (!mover.is_dynamic() || !body.isActive()) continue;
            mover.body->undo_tunnelling(mover.before_step, obstacles_);
            const float speed = mover.is_touching ? kSleepingSpeed : 0;
            body.setSleepingThresholds(speed * mover.body->size(), 2 * speed);
        }
    }

    static void record(Mover& mover, std::uint32_t tick) {
        if (!mover.path) return;
        const btTransform& pose = mover.body->bullet().getWorldTransform();
        if (!(pose.getOrigin().length2() + pose.getBasis().determinant() < 1e24f))
            throw InputError(mover.source.description->where +
                             ": its simulation failed; give it a lower velocity");
        mover.path->add(tick, key_of(pose));
    }

    std::deque<Mover> movers_;  // The bodies must outlive the world.
    std::deque<Obstacle> standing_;
    std::vector<Obstacle*> obstacles_;
    SimulationSpace space_;
    btVector3 gravity_{0, 0, 0};
    float last_step_ = 0;
    std::optional<RigidWorld> world_;  // empty if nothing is dynamic
};

}  // namespace

void simulate_clip(std::span<const Body> bodies, double gravity, double seconds, ShapeCache& cache,
                   const std::function<void()>& check_stop, Arrangement& arrangement) {
    std::size_t count = 0;
    for (const Body& body : bodies) {
        if (!body.description->dynamic && !body.curves) continue;
        if (++count > kMostMovingBodies)
            throw InputError(
                fmt::format("{}: a scene with dynamic objects may have at most {} that move",
                            body.description->where, kMostMovingBodies));
        if (static_cast<double>(count) * seconds > kMostBodySeconds)
            throw InputError(fmt::format(
                "{}: the seconds of a clip times its moving objects may be at most {:.0f}",
                body.description->where, kMostBodySeconds));
    }
    ClipSimulation(bodies, arrangement, gravity, cache).run(seconds, check_stop, arrangement);
}

}  // namespace raymill
