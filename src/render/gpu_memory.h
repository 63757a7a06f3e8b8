// GPU memory that belongs to no Renderer, and so may outlive one. These functions change the
// calling thread's current device. Each throws a RunError.
#pragma once

#include <cstddef>

namespace raymill {

void* allocate_on_gpu(int ordinal, std::size_t bytes);

// Waits for all the GPU's work, since another library may still be reading the memory.
void free_on_gpu(int ordinal, void* memory) noexcept;

// Copies after the work that is in the GPU's legacy default stream.
void download_from_gpu(int ordinal, void* host, const void* memory, std::size_t bytes);

// Waits for the legacy default stream of one GPU, and then makes the GPU `next` current.
void wait_for_gpu(int ordinal, int next);

}  // namespace raymill
