// A job's random numbers. They are hashes of names and keys, never of positions or ids, so a frame
// keeps its values when the job around it grows. Changing these hashes would break the resuming of
// stored datasets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kernels/sampling/sobol.h"

namespace raymill {

struct ViewSet;

// What a random value depends on, besides the seed and its own name.
struct Dependence {
    std::vector<bool> axes;
    bool draw = false;
    bool view = false;
    bool step = false;
};

// The values that together identify a frame.
struct FrameKeys {
    std::uint64_t seed = 0;
    std::uint64_t draw = 0;
    std::vector<std::string> entries;  // For each axis, the key of the frame's entry.
    std::string view_set;
    std::uint64_t index = 0;    // The view's index within its view set. A rig's cameras share it.
    std::string rig_camera;     // Only the noise depends on this.
    std::uint32_t attempt = 0;  // The number of cameras that were rejected for this view.
    std::int64_t step = 0;      // noise() leaves this out, and so is that of the whole clip.

    // `frame` counts the set's frames.
    void go_to_view(const ViewSet& set, std::uint64_t frame);

    std::uint64_t noise() const;
    std::uint64_t for_value(const std::string& name, const Dependence& per) const;
};

// Returns the noise key for rendering the same frame at one of its `noisy_spp`.
std::uint64_t noise_at(std::uint64_t noise_key, std::uint32_t samples);

std::uint64_t noise_of_step(std::uint64_t clip_key, std::int64_t step);

// Maps random bits to a number strictly between 0 and 1.
inline double to_fraction(std::uint64_t bits) {
    return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

// Generates independent uniform numbers between 0 and 1 from a key.
class RandomStream {
  public:
    explicit RandomStream(std::uint64_t key) : state_(key) {}

    std::uint64_t bits() { return mix_bits(state_ += 0x9e3779b97f4a7c15u); }
    double next() { return to_fraction(bits()); }

  private:
    std::uint64_t state_;
};

}  // namespace raymill
