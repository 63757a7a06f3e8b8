#pragma once

#include "job/sampling/planner.h"

namespace raymill {

// The camera and the objects' poses, at every time at which one frame of a clip looks at them.
struct RecordedMotion {
    std::map<double, CameraDescription> camera;
    std::map<std::string, std::map<double, Affine>> objects;  // by name
};

// Returns the JSON of a job that renders just this frame, to the same bytes, from any folder. The
// frame must have its camera. Objects with `place`, and lights that look at objects, are written as
// they stand in the scene that `measure` answers for. In a clip, the camera and what is simulated
// are written as keyframes.
std::string lone_job(const Job& job, const FrameDescription& frame, const SceneMeasure& measure,
                     const RecordedMotion& motion = {});

}  // namespace raymill
