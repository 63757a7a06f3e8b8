// The kernels of path replay. The first pass is a wave like that of an image, with launch_record in
// place of launch_shade. The second traces no ray while its hits are on the tape.
#pragma once

#include "kernels/cuda/wavefront.h"
#include "kernels/gradient/replay.h"

namespace raymill {

void launch_record(const WaveLaunch& launch, const ReplayView& replay, uint32_t bounce);
void launch_finish(const WaveLaunch& launch, const ReplayView& replay, uint32_t bounce);

// `counters` has one for each vertex on the tape, and one more. All must be 0.
void launch_replay(const WaveLaunch& launch, const ReplayView& replay, BounceCounters* counters);

void launch_merge(CUstream_st* stream, const HotCells* hot_cells, const Environment& map,
                  FixedSum* map_sums);

// These add a wave's sums to the caller's floats. `outputs` is on the GPU.
void launch_flush(CUstream_st* stream, const ConstantOutput* outputs, uint32_t count);
void launch_flush(CUstream_st* stream, const ArrayOutput& output, const ReplayView& replay);

}  // namespace raymill
