// Reads the objects and the environment of a checked scene.
#pragma once

#include "job/format/read_placement.h"

namespace raymill {

// An object in the job's own terms.
struct ObjectValues {
    bool is_enabled = false;
    ObjectDescription description;  // without the changes to materials
    std::unique_ptr<MaterialDescription> material_overrides;
    std::vector<MaterialDescription> materials;
    std::vector<std::optional<MaterialDescription>> part_overrides;  // for each of the parts
    PoseValues pose;
    double animation_time = 0;
    bool has_keyed_pose = false;

    // Returns the description with the changes to materials.
    std::shared_ptr<const ObjectDescription> described() const;
};

// The caller sets the object's id, and `has_keyed_pose`. The node has no keyframes.
void read_object(const JobNode& node, const SceneNames& names, NumberSlots& slots,
                 ObjectValues& object);

// The environment in the job's own terms.
struct EnvironmentValues {
    EnvironmentDescription description;  // its colour leaves out the strength
    double strength = 1;
};

void read_environment(const JobNode& node, NumberSlots& slots, EnvironmentValues& environment);

}  // namespace raymill
