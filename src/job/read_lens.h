#pragma once

#include "job/node.h"

namespace raymill {

// The lens that a stack of cameras and view sets give, each overriding those before it. One that
// names another model starts afresh.
Lens read_lens(const std::vector<JobNode>& layers, const RenderSettings& render);

}  // namespace raymill
