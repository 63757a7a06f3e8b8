#include "physics/placement.h"

#include "base/json.h"
#include "base/parallel.h"
#include "physics/pile.h"

namespace raymill {
namespace {

// Each object that finds no room halves the tries of the next, so a full region is given up soon.
constexpr std::size_t kMostTries = 1000;
constexpr std::size_t kFewestTries = 30;

// An object stops trying after about a second of queries; see Solid::work.
constexpr std::uint64_t kMostWork = 100'000'000;

// Beyond these, the products of an object's lengths no longer fit a double or a float.
constexpr double kSmallestSize = 1e-15;
constexpr double kLargestSize = 1e15;

bool is_dropped(const Body& body) {
    return body.description->place && body.description->place->mode == PlaceMode::drop;
}

class Placer {
  public:
    Placer(std::span<const Body> bodies, ShapeCache& cache, const std::function<void()>& check_stop)
        : bodies_(bodies),
          cache_(cache),
          check_stop_(check_stop),
          states_(bodies.size()),
          result_{std::vector<std::optional<Affine>>(bodies.size())} {
        for (std::size_t i = 0; i < bodies.size(); ++i) {
            const ObjectDescription& object = *bodies[i].description;
            result_.ids.push_back(object.id);
            by_name_[object.name].push_back(i);
            if (!object.group.empty()) by_name_[object.group].push_back(i);
            if (!object.place) settle(i, {});
        }
    }

    // Supports come before what rests on them, and dropped objects last.
    Arrangement run() && {
        std::vector<std::size_t> dropped;
        for (std::size_t i = 0; i < bodies_.size(); ++i) {
            if (is_dropped(bodies_[i])) {
                dropped.push_back(i);
            } else {
                place_with_supports(i);
            }
        }
        if (!dropped.empty()) drop(dropped);
        return std::move(result_);
    }

  private:
    struct State {
        enum class Stage { waiting, placing, done };
        Stage stage = Stage::waiting;
        std::optional<Obstacle> obstacle;  // once it has a place
        std::optional<Solid> solid;        // if it has `place`
    };

    void settle(std::size_t index, const Affine& move) {
        states_[index].stage = State::Stage::done;
        states_[index].obstacle.emplace(bodies_[index], move * bodies_[index].file_to_world);
        result_.moves[index] = move;
        standing_.emplace_back(states_[index].obstacle->box(), index);
        if (states_[index].solid) standing_.back().first.add(states_[index].solid->box());
    }

    void leave_out(std::size_t index, const std::string& cause) {
        states_[index].stage = State::Stage::done;
        result_.warnings.push_back("object " + brief(bodies_[index].description->name) +
                                   " is left out, because " + cause);
    }

    std::span<const std::size_t> supports_of(std::size_t index) const {
        const PlaceRule& rule = bodies_[index].description->place.value();
        const auto found = by_name_.find(rule.on);
        if (rule.mode == PlaceMode::floating || found == by_name_.end()) return {};
        return found->second;
    }

    // The stack is explicit, since a tower may be thousands of objects high.
    void place_with_supports(std::size_t top) {
        for (std::vector<std::size_t> stack = {top}; !stack.empty();) {
            const std::size_t index = stack.back();
            State::Stage& stage = states_[index].stage;
            if (stage != State::Stage::waiting) {
                if (stage == State::Stage::placing) place(index);
                stack.pop_back();
                continue;
            }
            stage = State::Stage::placing;
            const std::span<const std::size_t> supports = supports_of(index);
            std::copy_if(supports.rbegin(), supports.rend(), std::back_inserter(stack),
                         [&](std::size_t support) {
                             return states_[support].stage == State::Stage::waiting;
                         });
        }
    }

    // Returns null, and leaves the object out, if it cannot be placed anywhere.
    Solid* prepare(std::size_t index, std::vector<const Obstacle*>& supports) {
        check_stop_();
        if (!bodies_[index].asset) {
            leave_out(index, bodies_[index].description->file.value().name + ' ' + kNoTriangles);
            return nullptr;
        }
        Solid& solid = states_[index].solid.emplace(bodies_[index], cache_);
        for (const std::size_t support : supports_of(index)) {
            if (states_[support].obstacle) supports.push_back(&*states_[support].obstacle);
        }
        if (!(solid.size() > kSmallestSize && length(solid.box().size()) < kLargestSize)) {
            leave_out(index, "its size is outside 1e-15 to 1e15");
        } else if (supports.empty() && solid.rule().mode != PlaceMode::floating) {
            leave_out(index, "its support " + brief(solid.rule().on) + " is not in the scene");
        } else {
            return &solid;
        }
        return nullptr;
    }

    // Returns false if the object misses its supports. A region is no reason to hang over an edge.
    static bool lower_onto(Solid& solid, std::span<const Obstacle* const> supports, double top) {
        solid.shift({0, 0, top + solid.size() - solid.box().low.z});
        const auto is_below = [&](const Obstacle* each) {
            return each->count_crossings(solid.center(), {0, 0, -1}) > 0;
        };
        if (solid.rule().region && std::ranges::none_of(supports, is_below)) return false;
        double descent = Box::kInfinity;
        for (const Obstacle* support : supports) descent = solid.descent_to(*support, descent);
        if (!std::isfinite(descent)) return false;
        solid.shift({0, 0, -descent});
        return true;
    }

    // Objects with `place` keep their hulls apart too.
    const ObjectDescription* first_in_the_way(const Solid& solid, const Box& support) const {
        for (const auto& [box, index] : standing_) {
            if (!box.overlaps(solid.box())) continue;
            const State& other = states_[index];
            const ObjectDescription& object = *bodies_[index].description;
            if (solid.rule().mode == PlaceMode::rest && object.is_named(solid.rule().on)) continue;
            if (other.solid ? solid.overlaps(*other.solid)
                            : solid.overlaps(other.obstacle.value(), support))
                return &object;
        }
        return nullptr;
    }

    void place(std::size_t index) {
        std::vector<const Obstacle*> supports;
        Solid* solid = prepare(index, supports);
        if (solid == nullptr) return;
        const PlaceRule& rule = solid->rule();
        Box support;
        for (const Obstacle* each : supports) support.add(each->box());

        const ObjectDescription* in_the_way = nullptr;
        for (std::size_t i = 0; i < (rule.region ? tries_ : 1) && solid->work() < kMostWork; ++i) {
            check_stop_();
            solid->try_random_position();
            if (rule.mode == PlaceMode::rest && !lower_onto(*solid, supports, support.high.z))
                continue;
            in_the_way = first_in_the_way(*solid, support);
            if (in_the_way == nullptr) return settle(index, solid->move());
        }
        if (in_the_way == nullptr) return leave_out(index, "it is not above " + brief(rule.on));
        if (!rule.region) return leave_out(index, "it would overlap " + brief(in_the_way->name));
        tries_ = std::max(tries_ / 2, kFewestTries);
        leave_out(index, "it found no room in its region");
    }

    // A run waits for its first pile, whose hulls are all new.
    void make_hulls(const std::vector<std::size_t>& indices) {
        parallel_for(indices.size(), [&](std::size_t i) {
            const Body& body = bodies_[indices[i]];
            if (body.asset && !body.collider) cache_.hull_of(body.asset, body.revealed);
        });
    }

    void drop(const std::vector<std::size_t>& indices) {
        make_hulls(indices);
        std::vector<DroppedBody> dropped;
        std::vector<std::size_t> bodies;
        for (const std::size_t index : indices) {
            std::vector<const Obstacle*> supports;
            if (Solid* solid = prepare(index, supports)) {
                dropped.push_back({solid, std::move(supports)});
                bodies.push_back(index);
            }
        }
        if (dropped.empty()) return;
        std::vector<Obstacle*> obstacles;
        obstacles.reserve(standing_.size());
        for (const auto& each : standing_)
            obstacles.push_back(&states_[each.second].obstacle.value());
        drop_pile(dropped, obstacles, cache_, check_stop_);
        for (std::size_t i = 0; i < dropped.size(); ++i) {
            if (dropped[i].failure.empty()) {
                result_.moves[bodies[i]] = dropped[i].solid->move();
            } else {
                leave_out(bodies[i], dropped[i].failure);
            }
        }
    }

    std::span<const Body> bodies_;
    ShapeCache& cache_;
    const std::function<void()>& check_stop_;
    std::vector<State> states_;
    std::map<std::string, std::vector<std::size_t>> by_name_;  // of an object, or of its group
    std::vector<std::pair<Box, std::size_t>> standing_;        // the bodies that have a place
    std::size_t tries_ = kMostTries;
    Arrangement result_;
};

}  // namespace

Arrangement place_bodies(std::span<const Body> bodies, ShapeCache& cache,
                         const std::function<void()>& check_stop) {
    return Placer(bodies, cache, check_stop).run();
}

}  // namespace raymill
