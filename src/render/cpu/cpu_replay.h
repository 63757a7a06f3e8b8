#pragma once

#include <atomic>

#include "render/gradient_request.h"
#include "render/render_request.h"

namespace raymill {

// Does the work of Renderer::differentiate on all allowed cores.
bool replay_on_cpu(const SceneSnapshot& scene, const BatchRequest& batch,
                   const GradientRequest& request, const std::atomic<bool>& stop);

}  // namespace raymill
