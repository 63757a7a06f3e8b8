#pragma once

#include <future>
#include <vector>

#include "kernels/gradient/adjoints.h"
#include "kernels/gradient/sums.h"
#include "scene/snapshot.h"

namespace raymill {

// One float that gets the dot product of `weights` and the gradient of a constant parameter.
struct ConstantGradient {
    uint32_t parameter = 0;
    Vec3 weights{};
    float* value = nullptr;
};

struct ArrayGradient {
    uint32_t parameter = 0;
    uint32_t rows = 0;
    uint32_t channels = 0;  // of `values`
    bool is_color = false;  // The parameter has three channels, even if `values` has one.
    float* values = nullptr;
};

// The gradient of a loss with respect to a batch's images.
struct ImageGradients {
    Adjoints adjoints{};

    // Asking for these may wait for the adjoints, and throw if they are bad. So a renderer first
    // starts the work that does not need them.
    std::shared_future<AdjointBounds> bounds;

    // These stay alive until the device has finished.
    std::vector<std::shared_ptr<const void>> owners;
};

// The gradients that are wanted of a scene's parameters. All pointers are to the Renderer's device.
struct GradientRequest {
    ImageGradients images;
    uint32_t last_parameter = 0;  // No parameter of the scene has a higher number.
    EnvironmentParameters environment;
    std::vector<ConstantGradient> constants;
    std::vector<ArrayGradient> arrays;
};

// The tables through which the kernels sum a request's gradients.
struct GradientTables {
    // `sums` must have room for count_sums() entries, which must be 0.
    GradientTables(const GradientRequest& request, const SceneSnapshot& scene, FixedSum* sums);

    static std::size_t count_sums(const GradientRequest& request);

    std::vector<ParameterSums> parameters;
    std::vector<ConstantOutput> constants;
    std::vector<ArrayOutput> arrays;
    std::size_t sums_of_constants = 0;  // They come first, and must be cleared after each flush.
};

}  // namespace raymill
