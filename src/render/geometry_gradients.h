// The gradients of shapes, poses and cameras, as far as both back ends share the work.
#pragma once

#include <atomic>
#include <functional>

#include "kernels/gradient/geometry_sums.h"
#include "render/device_arrays.h"
#include "render/gradient_request.h"
#include "render/render_request.h"

namespace raymill {

struct GeometryRequest {
    ImageGradients images;
    std::vector<bool> objects;  // by label: whether its pose is wanted
    std::vector<bool> lights;   // the same, by parameter; all the scene's are covered
    bool cameras = false;

    // Each has its edges on the device, if `color` has an adjoint. Its `vertex_count` is 0 unless
    // its vertices are wanted.
    std::vector<InstanceParameters> instances;
};

// A FrameAdjoint in the scene's world.
struct FrameGradient {
    Double3 center, shift;
    std::array<Double3, 3> linear{};  // rows

    // Returns the change in the loss, to first order, if the frame's pose goes from one to the
    // other.
    double change(const Affine& from, const Affine& to) const;
};

struct GeometryGradients {
    std::vector<FrameGradient> objects, lights, cameras;

    // For each instance, these are the gradients of its vertices and then of any normals, in the
    // mesh's own coordinates.
    std::vector<std::vector<Vec3>> vertices;
};

// How one device runs the kernels, in the order of its DeviceArrays.
struct GeometryKernels {
    DeviceArrays& arrays;
    std::function<void(const GeometryLaunch&)> add_samples;
    std::function<void(const GeometryRows&)> flush;
    uint32_t samples_per_launch;
};

// `view` is the scene on the device. Returns nothing soon after `stop` becomes true.
std::optional<GeometryGradients> sum_geometry_gradients(
    const SceneSnapshot& scene, const SceneView& view, const BatchRequest& batch,
    const GeometryRequest& request, const GeometryKernels& kernels, const std::atomic<bool>& stop);

}  // namespace raymill
