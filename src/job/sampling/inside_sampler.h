#pragma once

#include "job/format/object_groups.h"
#include "job/sampling/randomness.h"
#include "job/sampling/scene_queries.h"

namespace raymill {

// Draws the positions of the sampler "inside".
class InsideSampler {
  public:
    // The set must outlive the sampler.
    InsideSampler(const JobNode& set, const JobNode& objects, const ObjectGroups& groups);

    // Returns nothing if the drawn point gives no place at this height. Throws an InputError if
    // the scene lacks the set's object.
    std::optional<Double3> position(RandomStream& random, std::optional<double> height,
                                    const SceneQueries& scene) const;

    // Returns true if the point lies within a solid, or in a cavity that no light reaches.
    bool is_walled_in(Double3 point, const SceneQueries& scene) const;

  private:
    Box box_in(const SceneQueries& scene) const;

    JobNode set_;
    std::string object_;  // empty for the whole scene
    std::optional<Box> region_;
    bool limits_z_ = true;
};

}  // namespace raymill
