#pragma once

#include "render/cuda/cuda_resources.h"

namespace raymill {

// Makes a GPU the calling thread's current one. Throws a RunError if this build cannot run there.
cudaDeviceProp open_device(int ordinal);

std::string uuid_of(const cudaDeviceProp& properties);

// Returns the free memory of the current GPU.
std::uint64_t free_gpu_bytes();

}  // namespace raymill
