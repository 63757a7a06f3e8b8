#pragma once

#include "kernels/cuda/wavefront.h"
#include "kernels/gradient/geometry_sums.h"

namespace raymill {

void launch_geometry_term(CUstream_st* stream, const GeometryLaunch& launch);
void launch_flush(CUstream_st* stream, const GeometryRows& rows);

}  // namespace raymill
