// The random keys from which objects with `place` find their places.
#pragma once

#include "job/sampling/compiled_job.h"

namespace raymill {

// Returns true if an object of any frame may have `place`.
bool may_place_objects(const CompiledJob& job);

// An object is placed and simulated once for a clip, so its shape and pose cannot be drawn anew for
// each step. Throws an InputError if a parameter does that.
void refuse_steps_of_placed_objects(const CompiledJob& job);

// Sets PlacedObject::place_key in each object that has `place`. No key depends on the view. Throws
// an InputError for a `per` that names no axis of the job, or for rules that cannot be followed.
void draw_place_keys(const Job& job, const FrameKeys& keys, SceneDescription& scene);

}  // namespace raymill
