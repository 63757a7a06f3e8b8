// A stand-in for the CUDA runtime, with eight GPUs and a current device for each thread. Using a
// thing of one GPU while another is current aborts the process.
//
//     CUDA_VISIBLE_DEVICES   numbers, or UUIDs that start GPU-0000000<number>
//     FAKE_CUDA_LOG          gets a line "<rank> <GPU>" for each GPU that a process touches
//     FAKE_CUDA_MEMORY       the MiB of each GPU
//     FAKE_CUDA_MODEL        the name of GPU 7
//     FAKE_CUDA_MIG          a name for MIG slices, of which a process sees only its first
//     FAKE_CUDA_LOAD_ERROR   the error with which loading a kernel fails
//     FAKE_CUDA_FAIL         "<GPU> <error> <waits>": that GPU fails for good after so many waits
#pragma once

#include <cstddef>

namespace raymill::fake {

// Does nothing for null.
void require_own(const void* memory, std::size_t bytes = 1);

// What a kernel can do to its GPU.
void fault();
void hang();

}  // namespace raymill::fake
