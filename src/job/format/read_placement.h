// Reads where an object stands: its pose, and the rule that moves it from there.
#pragma once

#include "job/format/number_slots.h"
#include "job/format/scene_names.h"
#include "job/schema/keyframes.h"

namespace raymill {

// An object's pose in the job's own terms.
struct PoseValues {
    Double3 scale, rotation_degrees, position;
    std::optional<std::array<double, 4>> quaternion;  // takes the place of the rotation
    std::optional<Affine> object_to_world;            // takes the place of all the others
};

bool is_pose_key(const std::string& key);

// In both functions, `node` is an object.
void read_pose(const JobNode& node, NumberSlots& slots, PoseValues& pose);
void read_place_and_physics(const JobNode& node, const SceneNames& names, bool has_keyed_pose,
                            ObjectDescription& object);

// `sources` and `path` locate the object, for the InputError that is thrown if its pose is flat.
Affine placement_of(const PoseValues& pose, const Sources& sources, const KeyPath& path);

// `keyed` has the keyframes of the object at `path`, and perhaps of others. Returns null if none of
// them moves the object.
std::shared_ptr<const ObjectCurves> curves_of(const PoseValues& pose,
                                              const std::vector<FoundKeyframes>& keyed,
                                              const Sources& sources, const KeyPath& path);

}  // namespace raymill
