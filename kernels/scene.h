// Everything that the path stages read, as pointers into one device's memory.
#pragma once

#include "kernels/camera.h"
#include "kernels/geometry/instance.h"
#include "kernels/lights/lights.h"
#include "kernels/material/albedo_tables.h"
#include "kernels/material/material.h"

namespace raymill {

struct SceneView {
    Geometry geometry;
    Lights lights;
    const Material* materials;
    const AlbedoTables* albedo_tables;
};

// What differs from one frame of a scene to the next.
struct Shot {
    Camera camera;
    uint64_t noise_key;
    uint32_t width, height;
    uint32_t samples;
    uint32_t bounces;
    float clamp;  // kFarthest for none
};

}  // namespace raymill
