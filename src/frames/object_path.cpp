#include "frames/object_path.h"

namespace raymill {

std::vector<Affine> ObjectPath::within(const Exposure& exposure) const {
    if (exposure.duration == 0) return {};
    const double tolerance =
        kMotionTolerance *
        length((placement(exposure.middle) * file_to_object).around(bounds).size());
    std::vector<Affine> keys =
        shutter_keys([&](double share) { return placement(exposure.at(share)); },
                     [&](const Affine& a, const Affine& b, double blend, const Affine& truth) {
                         return blend_error(a * file_to_object, b * file_to_object, blend,
                                            truth * file_to_object, bounds) <= tolerance;
                     },
                     kMostSegments);
    if (std::ranges::count(keys, keys[0]) == std::ssize(keys)) keys.clear();
    return keys;
}

ArrangedObject::ArrangedObject(const PlacedObject& placed, const Arrangement& arrangement) {
    const ObjectDescription& object = *placed.description;
    if (!object.place && !object.dynamic) return;
    const auto found = std::ranges::lower_bound(arrangement.ids, object.id);
    if (found != arrangement.ids.end() && *found == object.id) {
        const auto index = static_cast<std::size_t>(found - arrangement.ids.begin());
        if (object.place) move = arrangement.moves[index];
        if (!arrangement.trajectories.empty()) trajectory = arrangement.trajectories[index];
    }
    is_left_out = object.place && !move;
}

std::function<Affine(double)> placement_through_clip(const PlacedObject& placed,
                                                     const ArrangedObject& arranged) {
    if (arranged.trajectory) {
        return [path = arranged.trajectory,
                first = arranged.move.value_or(Affine{}) * placed.placement](double seconds) {
            return path->move_at(seconds) * first;
        };
    }
    if (!placed.has_keyed_placement()) return {};
    return [curves = placed.curves, move = arranged.move](double seconds) {
        return move ? *move * curves->placement(seconds) : curves->placement(seconds);
    };
}

AnimationClock clock_of(const PlacedObject& placed, const Exposure& exposure) {
    if (!placed.description->animation) return {};
    const auto at = [&](double share) {
        const double seconds = std::max(exposure.at(share), 0.0);
        const bool is_keyed = placed.curves && placed.curves->animation_time;
        return seconds +
               (is_keyed ? placed.curves->animation_time(seconds) : placed.animation_time);
    };
    return {at(0), at(0.5), at(1)};
}

}  // namespace raymill
