// The kernel of the amodal masks. A warp traces the 32 pixels of one word.
#include "kernels/cuda/queues.h"
#include "kernels/integrator/amodal.h"

namespace raymill {
namespace {

constexpr uint32_t kWordsPerBlock = kThreads / kRowsPerWord;

__global__ void trace_amodal(SceneView scene, RenderParams params, AmodalView masks) {
    const uint32_t word = blockIdx.x * kWordsPerBlock + threadIdx.x / kRowsPerWord;
    const uint32_t bit = threadIdx.x % kRowsPerWord;
    if (word >= masks.word_count) return;
    const uint32_t bits = __ballot_sync(
        0xffffffffu, trace_amodal_bit(scene, params, tile_of_word(masks, word), word, bit));
    if (bit == 0) masks.words[word] = bits;
}

}  // namespace

void launch_amodal(CUstream_st* stream, const SceneView& scene, const RenderParams& params,
                   const AmodalView& masks) {
    const uint32_t blocks = (masks.word_count + kWordsPerBlock - 1) / kWordsPerBlock;
    trace_amodal<<<blocks, kThreads, 0, stream>>>(scene, params, masks);
}

}  // namespace raymill
