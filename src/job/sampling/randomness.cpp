#include "job/sampling/randomness.h"

#include <fmt/core.h>

#include "base/file.h"
#include "job/job.h"

namespace raymill {

void FrameKeys::go_to_view(const ViewSet& set, std::uint64_t frame) {
    view_set = set.name;
    index = set.rig.empty() ? frame : frame / set.rig.size();
    rig_camera = set.rig.empty() ? "" : set.rig[frame % set.rig.size()];
}

std::uint64_t FrameKeys::noise() const {
    std::uint64_t key = hash_bytes(fmt::format("noise {} {} {}", draw, index, view_set), seed);
    for (const std::string& entry : entries) key = hash_bytes(entry, key);
    return rig_camera.empty() ? key : hash_bytes("rig camera " + rig_camera, key);
}

std::uint64_t FrameKeys::for_value(const std::string& name, const Dependence& per) const {
    std::uint64_t key = hash_bytes("value " + name, seed);
    if (per.draw) key = hash_bytes(fmt::format("draw {}", draw), key);
    if (per.view) key = hash_bytes(fmt::format("view {} {}", index, view_set), key);
    if (per.view && attempt > 0) key = hash_bytes(fmt::format("attempt {}", attempt), key);
    if (per.step) key = hash_bytes(fmt::format("step {}", step), key);
    for (std::size_t axis = 0; axis < per.axes.size(); ++axis) {
        if (per.axes[axis]) key = hash_bytes("entry " + entries[axis], key);
    }
    return key;
}

std::uint64_t noise_of_step(std::uint64_t clip_key, std::int64_t step) {
    return hash_bytes(fmt::format("step {}", step), clip_key);
}

std::uint64_t noise_at(std::uint64_t noise_key, std::uint32_t samples) {
    return hash_bytes(fmt::format("{} samples", samples), noise_key);
}

}  // namespace raymill
