#pragma once

#include "job/sampling/distribution.h"

namespace raymill {

// The values that a view set, or a camera of its rig, gives its cameras. Each is a constant, a
// range or a distribution.
class ViewValues {
  public:
    // Says what a distribution of this key depends on, unless it has its own "per".
    using DependenceOf = std::function<Dependence(const std::string& key)>;

    ViewValues() = default;

    // A value's random numbers follow from `prefix` and its key. Unless `own_rule` is null, the
    // values follow it, and are not those of a camera.
    ViewValues(const JobNode& node, const std::string& prefix, const std::vector<std::string>& axes,
               const DependenceOf& dependence_of, bool is_fisheye, const Rule* own_rule = nullptr);

    // Returns the constants and ranges, and a draw from each distribution, as a JSON object.
    Json draw(const FrameKeys& keys) const;

    // Returns true if another attempt at a view may give other values.
    bool differs_by_attempt() const;

    bool differs_by_step() const;

  private:
    struct Drawn {
        std::string key;
        std::string random_name;
        std::function<Json(std::uint64_t key)> distribution;
        Dependence per;
    };

    std::map<std::string, Json> fixed_;
    std::vector<Drawn> drawn_;
};

// Returns true if the layer makes a camera a fisheye. `is_inherited` says whether the earlier
// layers did.
bool names_fisheye(const JobNode& layer, bool is_inherited);

}  // namespace raymill
