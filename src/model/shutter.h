// Chooses the keys that describe a motion while the shutter is open; see kernels/geometry/motion.h.
#pragma once

#include <vector>

#include "base/affine.h"

namespace raymill {

// The time of a frame, in seconds.
struct Exposure {
    double middle = 0;
    double duration = 0;

    // `share` is 0 when the shutter opens, and 1 when it closes.
    double at(double share) const { return middle + (share - 0.5) * duration; }
};

// Between two keys, an object's points stay this near to their true paths, as a share of its size.
constexpr double kMotionTolerance = 5e-4;

constexpr std::size_t kMostSegments = 256;

// Doubles the number of segments, from two, until `is_close(before, after, blend, truth)` holds
// within each. `key_at` takes a share of the shutter.
template <class KeyAt, class IsClose>
auto shutter_keys(const KeyAt& key_at, const IsClose& is_close, std::size_t most_segments) {
    // A whole number of turns between two keys would not show at the middle.
    constexpr double kProbe = 0.381966;
    std::vector keys = {key_at(0), key_at(0.5), key_at(1)};
    for (std::size_t count = 2; 2 * count <= most_segments; count *= 2) {
        const auto within = [&](std::size_t segment, double blend) {
            return key_at((static_cast<double>(segment) + blend) / static_cast<double>(count));
        };
        std::size_t sound = 0;
        while (sound < count &&
               is_close(keys[sound], keys[sound + 1], kProbe, within(sound, kProbe)))
            ++sound;
        if (sound == count) break;
        decltype(keys) finer = {keys[0]};
        for (std::size_t i = 0; i < count; ++i) {
            finer.push_back(within(i, 0.5));
            finer.push_back(std::move(keys[i + 1]));
        }
        keys = std::move(finer);
    }
    return keys;
}

// Returns how far the blend of two transforms puts any point of the box from where it belongs.
inline double blend_error(const Affine& a, const Affine& b, double blend, const Affine& truth,
                          const Box& box) {
    const auto miss = [&](Double3 Affine::*part) {
        return a.*part + (b.*part - a.*part) * blend - truth.*part;
    };
    const Box misses =
        Affine{miss(&Affine::x), miss(&Affine::y), miss(&Affine::z), miss(&Affine::position)}
            .around(box);
    return std::max(largest(misses.high), largest(-misses.low));
}

}  // namespace raymill
