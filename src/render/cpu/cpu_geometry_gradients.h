#pragma once

#include "render/geometry_gradients.h"

namespace raymill {

GeometryKernels cpu_geometry_kernels(DeviceArrays& arrays, const std::atomic<bool>& stop);

}  // namespace raymill
