#include "physics/pile.h"

#include <utility>

#include "physics/release.h"
#include "physics/rigid_world.h"

namespace raymill {
namespace {

// These are shares of a body's size. In one step it moves by less than the reach within which its
// contacts are found.
constexpr float kContactReach = 0.02f;
constexpr float kLongestStep = 0.015f;
constexpr float kLongestStepIfFlat = 0.004f;
constexpr float kStillWithin = 0.005f;  // in one window; the solver lets bodies creep by less
constexpr float kMostCreep = 0.02f;     // in one window, once the time is up
constexpr float kDeepestOverlap = 0.005f;

// The solver cannot keep a light body from being pressed into the floor by a much heavier one.
constexpr double kMostMassRatio = 5;  // to the median, either way

constexpr int kWindowSteps = RigidWorld::kStepsPerSecond / 4;
constexpr int kWindowsToSettle = 80;
constexpr std::size_t kMostLayers = 40;

// In a pile of more bodies, some always creep, and would keep all the others awake.
constexpr std::size_t kMostWithoutFreezing = 40;

// Contacts slow a body's turning by this much a second, or else a ball would roll for ever. The
// rate grows while the pile settles.
constexpr float kFirstDamping = 1.5f;
constexpr float kLastDamping = 10;

class Pile {
  public:
    Pile(std::span<DroppedBody> dropped, std::span<Obstacle* const> obstacles,
         const std::function<void()>& check_stop)
        : dropped_(dropped),
          obstacles_(obstacles),
          check_stop_(check_stop),
          states_(dropped.size()) {
        std::vector<double> masses;
        double largest_size = 0;
        for (const DroppedBody& body : dropped) {
            smallest_size_ = std::min(smallest_size_, body.solid->size());
            largest_size = std::max(largest_size, body.solid->size());
            masses.push_back(mass_of(*body.solid));
        }
        std::ranges::sort(masses);
        median_mass_ = masses[masses.size() / 2];
        space_.scale = RigidWorld::kTypicalSize / std::sqrt(smallest_size_ * largest_size);
    }

    double smallest_size() const { return smallest_size_; }

    // A body that jams is dropped again, twice, before it is left out.
    void run() {
        for (std::size_t next = 0; next < dropped_.size();) {
            next = release_layer(next);
            for (int i = 0; i < 2; ++i) simulate_window(kFirstDamping);
        }
        for (int round = 0; round < 4; ++round) {
            settle();
            const std::vector<std::size_t> removed = remove_unsettled();
            if (removed.empty()) return;
            if (round >= 2) continue;
            for (const std::size_t index : removed) release(index);
        }
        settle();
    }

  private:
    struct State {
        std::unique_ptr<RigidBody> body;                     // null unless it is in the world
        btTransform last_pose = btTransform::getIdentity();  // at the end of the last window
        btTransform before_step = btTransform::getIdentity();
        float motion = 1;  // in the last window, as a share of its size
        int still_windows = 0;
        bool is_touching = false;
        bool is_frozen = false;
    };

    // A layer has as many bodies as would cover their regions. Returns the index after it.
    std::size_t release_layer(std::size_t first) {
        const std::size_t fewest = (dropped_.size() - 1) / kMostLayers + 1;
        std::size_t next = first;
        for (double cover = 0; next < dropped_.size() && (cover < 1 || next - first < fewest);) {
            const Solid& solid = *dropped_[next].solid;
            const std::optional<Box>& region = solid.rule().region;
            const bool is_on_solid = release(next++);
            const Double3 sides = (region ? region->size() : Double3{}) * (1 / solid.size());
            if (region || is_on_solid) cover += 1 / ((sides.x + 1) * (sides.y + 1));
        }
        return next;
    }

    std::vector<const Solid*> solids_in_world() const {
        std::vector<const Solid*> solids;
        for (std::size_t i = 0; i < states_.size(); ++i) {
            if (states_[i].body) solids.push_back(dropped_[i].solid);
        }
        return solids;
    }

    // A body that starts above another gets a nudge, or equal bodies would make a perfect tower.
    bool release(std::size_t index) {
        check_stop_();
        Solid& solid = *dropped_[index].solid;
        const bool is_on_solid = move_to_release(dropped_[index], solids_in_world(), obstacles_);
        if (!world_) {
            space_.origin = solid.center();
            world_.emplace(obstacles_, space_, dropped_.size());
        }
        const double mass =
            std::clamp(mass_of(solid) / median_mass_, 1 / kMostMassRatio, kMostMassRatio);
        // A small body would cross its reach in one step, and a large one would hardly move. The
        // weight of a large one stays as it is.
        const double units = solid.size() * space_.scale / RigidWorld::kTypicalSize;
        const double pull = std::clamp(1.0, units / 4, 4 * units);
        dropped_[index].failure.clear();
        State& state = states_[index] = {};
        state.body = std::make_unique<RigidBody>(
            solid, space_, static_cast<float>(mass / std::max(pull, 1.0)),
            static_cast<float>(kMargin * smallest_size_ * space_.scale), kContactReach);
        world_->add(*state.body, solid.description().physics, static_cast<int>(index));

        btRigidBody& body = state.body->bullet();
        const float size = state.body->size();
        body.setGravity({0, 0, static_cast<float>(-9.81 * RigidWorld::kTypicalSize * pull)});
        body.setSleepingThresholds(0, 0);
        state.last_pose = body.getWorldTransform();
        if (!is_on_solid) return false;
        const auto either_way = [&] { return static_cast<float>(2 * solid.random() - 1); };
        body.setLinearVelocity(btVector3{either_way(), either_way(), 0} * (size / 4));
        body.setAngularVelocity({either_way(), either_way(), either_way()});
        return true;
    }

    void leave_out(std::size_t index, const char* cause) {
        dropped_[index].failure = cause;
        world_.value().remove(*states_[index].body);
        states_[index].body = nullptr;
    }

    static void limit_speeds(const State& state, float damping) {
        constexpr float kSeconds = 1.0f / RigidWorld::kStepsPerSecond;
        btRigidBody& body = state.body->bullet();
        const auto limited = [](const btVector3& velocity, float most) {
            return velocity.length2() > most * most ? velocity * (most / velocity.length())
                                                    : velocity;
        };
        const float kept = state.is_touching ? 1 - damping * kSeconds : 1;
        const float step =
            std::clamp(state.body->thickness() / 2, kLongestStepIfFlat, kLongestStep);
        body.setLinearVelocity(
            limited(body.getLinearVelocity(), step * state.body->size() / kSeconds));
        body.setAngularVelocity(limited(body.getAngularVelocity() * kept, 2 * step / kSeconds));
    }

    void simulate_window(float damping) {
        for (int step = 0; step < kWindowSteps; ++step) {
            check_stop_();
            for (State& state : states_) {
                if (state.body && state.body->bullet().isActive()) limit_speeds(state, damping);
                if (state.body) state.before_step = state.body->bullet().getWorldTransform();
                state.is_touching = false;
            }
            world_.value().step();
            for (State& state : states_) {
                if (is_free(state)) state.body->undo_tunnelling(state.before_step, obstacles_);
            }
            for (const RigidWorld::Contact& contact : world_->contacts()) {
                for (const int index : {contact.first, contact.second}) {
                    if (index >= 0) states_[static_cast<std::size_t>(index)].is_touching = true;
                }
            }
        }
        for (std::size_t i = 0; i < states_.size(); ++i) {
            if (is_free(states_[i])) measure_motion(i);
        }
        for (std::size_t i = 0; i < states_.size(); ++i) {
            if (is_free(states_[i]) && !states_[i].is_touching) skip_free_fall(i);
        }
        if (states_.size() > kMostWithoutFreezing) freeze_still_bodies();
    }

    static bool is_free(const State& state) { return state.body && !state.is_frozen; }

    bool is_too_deep(const RigidWorld::Contact& contact) const {
        const auto body_of = [&](int index) {
            return states_[static_cast<std::size_t>(index < 0 ? contact.first : index)].body.get();
        };
        const RigidBody* first = body_of(contact.first);
        const RigidBody* second = body_of(contact.second);
        return first != nullptr && second != nullptr &&
               contact.depth > kDeepestOverlap * std::min(first->size(), second->size());
    }

    // A body freezes only with all that hold it up, so that none is left hanging.
    void freeze_still_bodies() {
        constexpr float kLeastLift = 0.1f;
        std::vector<bool> stays(states_.size());
        for (std::size_t i = 0; i < states_.size(); ++i)
            stays[i] = states_[i].body && states_[i].still_windows >= 2;
        const auto is_staying = [&](int index) {
            return index < 0 || stays[static_cast<std::size_t>(index)];
        };
        for (bool has_changed = true; std::exchange(has_changed, false);) {
            for (const RigidWorld::Contact& contact : world_.value().contacts()) {
                for (const auto& [own, other, lift] :
                     {std::tuple(contact.first, contact.second, contact.lift),
                      std::tuple(contact.second, contact.first, -contact.lift)}) {
                    if (own < 0 || !is_staying(own) ||
                        states_[static_cast<std::size_t>(own)].is_frozen)
                        continue;
                    if (!is_too_deep(contact) && (is_staying(other) || lift < kLeastLift)) continue;
                    stays[static_cast<std::size_t>(own)] = false;
                    has_changed = true;
                }
            }
        }
        for (std::size_t i = 0; i < states_.size(); ++i) {
            if (stays[i] && !std::exchange(states_[i].is_frozen, true))
                world_.value().freeze(*states_[i].body);
        }
    }

    // Bullet lets an island of touching bodies sleep once all of them are ready to.
    void measure_motion(std::size_t index) {
        State& state = states_[index];
        btRigidBody& body = state.body->bullet();
        const btTransform pose = body.getWorldTransform();
        if (!std::isfinite(pose.getOrigin().length2() + pose.getBasis().determinant()))
            return leave_out(index, "its simulation failed");
        const float size = state.body->size();
        const btMatrix3x3 turn = pose.getBasis() - state.last_pose.getBasis();
        state.motion = pose.getOrigin().distance(state.last_pose.getOrigin()) / size +
                       std::max({turn[0].length(), turn[1].length(), turn[2].length()}) / 2;
        state.last_pose = pose;
        if (state.motion > 0) state.body->update_solid();
        state.still_windows =
            state.motion < kStillWithin && state.is_touching ? state.still_windows + 1 : 0;
        if (state.still_windows < 2) {
            body.setSleepingThresholds(0, 0);
            body.activate();
        } else {
            body.setSleepingThresholds(size / 20, 0.1f);
            body.setDeactivationTime(BT_LARGE_FLOAT);
        }
    }

    // At its limited speed, a small body would take long from a table to the floor.
    void skip_free_fall(std::size_t index) {
        btRigidBody& body = states_[index].body->bullet();
        const btVector3 velocity = body.getLinearVelocity();
        if (-velocity.z() < 0.95f * velocity.length()) return;
        Solid& solid = *dropped_[index].solid;
        double descent = Box::kInfinity;
        for (const Obstacle* obstacle : obstacles_) descent = solid.descent_to(*obstacle, descent);
        for (const Solid* other : solids_in_world()) {
            if (other != &solid) descent = solid.descent_to(*other, descent);
        }
        if (!std::isfinite(descent)) return leave_out(index, "it fell off everything");
        if (descent < 2 * solid.size()) return;
        body.translate(to_bullet({0, 0, (solid.size() - descent) * space_.scale}));
        states_[index].body->update_solid();
    }

    void settle() {
        const auto is_still = [](const State& state) {
            return !state.body || state.still_windows >= 2;
        };
        for (int i = 0; i < kWindowsToSettle && !std::ranges::all_of(states_, is_still); ++i)
            simulate_window(std::min(kFirstDamping + static_cast<float>(i) / 2, kLastDamping));
    }

    // Returns the bodies that it took out of the world. The others may have lost their support.
    std::vector<std::size_t> remove_unsettled() {
        std::map<std::size_t, const char*> causes;
        for (const RigidWorld::Contact& contact : world_.value().contacts()) {
            if (!is_too_deep(contact)) continue;
            const bool is_first = is_free(states_[static_cast<std::size_t>(contact.first)]);
            if (const int index = is_first ? contact.first : contact.second; index >= 0)
                causes[static_cast<std::size_t>(index)] = "it was pressed into another object";
        }
        for (std::size_t i = 0; i < states_.size(); ++i) {
            if (states_[i].body && states_[i].motion > kMostCreep)
                causes[i] = "it did not come to rest";
        }
        std::vector<std::size_t> removed;
        for (const auto& [index, cause] : causes) {
            leave_out(index, cause);
            removed.push_back(index);
        }
        for (State& state : states_) {
            if (!is_free(state)) continue;
            state.still_windows = 0;
            state.body->bullet().activate();
        }
        return removed;
    }

    std::span<DroppedBody> dropped_;
    std::span<Obstacle* const> obstacles_;
    const std::function<void()>& check_stop_;
    double smallest_size_ = Box::kInfinity;
    double median_mass_ = 0;
    SimulationSpace space_;
    std::vector<State> states_;        // The bodies must outlive the world.
    std::optional<RigidWorld> world_;  // It starts around the first body.
};

}  // namespace

void drop_pile(std::span<DroppedBody> bodies, std::span<Obstacle* const> obstacles,
               ShapeCache& cache, const std::function<void()>& check_stop) {
    Pile pile(bodies, obstacles, check_stop);
    for (Obstacle* obstacle : obstacles)
        obstacle->simplify(kObstacleError * pile.smallest_size(), cache);
    pile.run();
}

}  // namespace raymill
