#include "physics/trajectory.h"

#include <numbers>

namespace raymill {

void Trajectory::add(std::uint32_t tick, const Key& key) {
    const auto [last_tick, last] = keys_.back();
    if (key == last) return;
    if (last_tick + 1 < tick) keys_.emplace_back(tick - 1, last);
    keys_.emplace_back(tick, key);
}

Affine Trajectory::pose_of(const Key& a, const Key& b, double blend) const {
    const auto point = [](const Key& key) {
        return Double3{key.position[0], key.position[1], key.position[2]};
    };
    const auto turn = [](const Key& key) {
        return Quaternion{key.rotation[0], key.rotation[1], key.rotation[2], key.rotation[3]};
    };
    return translation(origin_ + (point(a) + (point(b) - point(a)) * blend) * (1 / scale_)) *
           quaternion_rotation(a.rotation == b.rotation ? turn(a) : slerp(turn(a), turn(b), blend));
}

Affine Trajectory::move_at(double seconds) const {
    const Key& first = keys_[0].second;
    const Affine start = pose_of(first, first, 0);
    if (seconds < 0) {
        if (start_.velocity == Double3{} && start_.degrees_a_second == Double3{}) return {};
        const double half_angle =
            length(start_.degrees_a_second) * seconds * std::numbers::pi / 360;
        const Double3 axis = normalize(start_.degrees_a_second) * std::sin(half_angle);
        return translation(start.position + start_.velocity * seconds) *
               quaternion_rotation({std::cos(half_angle), axis.x, axis.y, axis.z}) *
               translation(-start.position);
    }
    const double tick = seconds * kTicksPerSecond;
    const auto next = std::ranges::upper_bound(
        keys_, tick, {}, [](const auto& key) { return static_cast<double>(key.first); });
    const auto& [last_tick, last] = *std::prev(next);
    const Key& coming = next == keys_.end() ? last : next->second;
    if (last == first && (coming == first || tick == last_tick)) return {};
    return pose_of(last, coming, coming == last ? 0 : tick - last_tick) * start.inverse();
}

}  // namespace raymill
