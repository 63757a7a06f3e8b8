// Where the objects of a clip are at any time, and how they move while a frame's shutter is open.
#pragma once

#include <map>

#include "physics/placement.h"
#include "scene/scene_contents.h"

namespace raymill {

struct ObjectPath {
    std::function<Affine(double seconds)> placement;  // It may throw an InputError.
    Affine file_to_object;
    Box bounds;  // in its file

    // Returns the keys for ObjectMotion::placements.
    std::vector<Affine> within(const Exposure& exposure) const;
};

// The paths of the objects that move, in the scene of one step.
struct ObjectPaths {
    std::map<std::uint32_t, ObjectPath> by_id;
    Exposure exposure;
};

// What an arrangement says of one object.
struct ArrangedObject {
    // An object that has `place` is left out if the arrangement lacks it.
    ArrangedObject(const PlacedObject& placed, const Arrangement& arrangement);

    bool is_left_out = false;
    std::optional<Affine> move;
    std::shared_ptr<const Trajectory> trajectory;
};

// The result is empty if the object stands still.
std::function<Affine(double)> placement_through_clip(const PlacedObject& placed,
                                                     const ArrangedObject& arranged);

// An animation holds its first pose before the clip starts, so that its end does not show there.
AnimationClock clock_of(const PlacedObject& placed, const Exposure& exposure);

}  // namespace raymill
