// What a view set's `motion` has added to a camera. docs/video.md explains each form.
#pragma once

#include <optional>

#include "base/affine.h"

namespace raymill {

struct CameraShift {
    double azimuth = 0, elevation = 0, roll = 0;  // in degrees
    double distance = 0;
    Double3 position, look_at;
};

// A camera that was aimed at `target`, with so much roll.
struct AimedCamera {
    Affine pose;
    Double3 target;
    double roll_degrees = 0;
    std::optional<Double3> up;  // Only a camera with a position of its own has one.
};

// Throws an InputError if the camera reaches its target.
Affine shifted(const AimedCamera& camera, const CameraShift& shift);

// A camera without a target turns where it stands.
Affine shifted(const Affine& pose, const CameraShift& shift);

}  // namespace raymill
