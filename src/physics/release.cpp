#include "physics/release.h"

namespace raymill {
namespace {

// The lowest of a few random spots is taken, so a pile spreads over its region before it grows, and
// few objects land on the rim of a bin. More are tried while a wall is in the way of all.
constexpr int kFewestSpots = 3;
constexpr int kMostSpots = 30;

// A body falls by this share of its size before it touches anything.
constexpr double kFallHeight = 0.2;

struct Spot {
    Affine move;
    double height = Box::kInfinity;
    bool is_on_solid = false;
    bool was_blocked = true;  // An obstacle other than its supports is below it.
};

// A ceiling or a lamp is no reason to start higher, so only an obstacle that is in the way counts.
Spot lower_at_spot(Solid& solid, std::vector<const Obstacle*> below,
                   std::span<const Solid* const> fallen, std::span<Obstacle* const> obstacles) {
    Box support;
    for (const Obstacle* each : below) support.add(each->box());
    for (Spot spot{.was_blocked = false};; spot.was_blocked = true) {
        double floor = -Box::kInfinity;
        for (const Obstacle* each : below) floor = std::max(floor, each->box().high.z);
        double top = floor;
        for (const Solid* each : fallen) top = std::max(top, each->box().high.z);
        solid.shift({0, 0, top + solid.size() - solid.box().low.z});

        double descent = Box::kInfinity;
        for (const Obstacle* each : below) descent = solid.descent_to(*each, descent);
        if (!std::isfinite(descent)) descent = solid.box().low.z - floor;
        const double to_obstacles = descent;
        for (const Solid* each : fallen) descent = solid.descent_to(*each, descent);
        solid.shift({0, 0, kFallHeight * solid.size() - descent});

        const auto in_the_way = std::ranges::find_if(obstacles, [&](const Obstacle* each) {
            return solid.box().overlaps(each->box()) && std::ranges::count(below, each) == 0 &&
                   solid.overlaps(*each, support);
        });
        if (in_the_way == obstacles.end())
            return {solid.move(), solid.box().low.z, descent < to_obstacles, spot.was_blocked};
        below.push_back(*in_the_way);
    }
}

}  // namespace

bool move_to_release(const DroppedBody& body, std::span<const Solid* const> fallen,
                     std::span<Obstacle* const> obstacles) {
    Solid& solid = *body.solid;
    Spot best;
    for (int i = 0; i < (!solid.rule().region ? 1 : (best.was_blocked ? kMostSpots : kFewestSpots));
         ++i) {
        solid.try_random_position();
        const Spot spot = lower_at_spot(solid, body.supports, fallen, obstacles);
        if (spot.height < best.height - 0.01 * solid.size()) best = spot;
    }
    solid.set_move(best.move);
    return best.is_on_solid;
}

}  // namespace raymill
