// The kernels that only clips and animations need, apart from the variants for motion blur.
#pragma once

#include "kernels/geometry/skinning.h"
#include "kernels/integrator/flow.h"

struct CUstream_st;

namespace raymill {

void launch_posing(CUstream_st* stream, const Posing& work);

// `params` must have one view in both of these.
void launch_flow(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                 const OtherStep& other, PassType pass, const PassBuffers& buffers);
void launch_tracks(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const Vec4* points, uint32_t count, Vec4* rows);

}  // namespace raymill
