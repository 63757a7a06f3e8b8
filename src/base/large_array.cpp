#include "base/large_array.h"

#include <malloc.h>
#include <sys/mman.h>

#include <memory>

namespace raymill {

void prefer_huge_pages(void* memory, std::size_t bytes) {
    constexpr std::size_t kHugePage = 2 << 20;
    if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
        madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

void release_large_blocks_when_freed() {
    constexpr int kLargeBytes = 4'000'000;  // just under a texture of 1024 x 1024
    mallopt(M_MMAP_THRESHOLD, kLargeBytes);
    // With less, a heap would shrink and grow for the images of each frame.
    constexpr int kSpareBytes = 64 << 20;
    mallopt(M_TRIM_THRESHOLD, kSpareBytes);
}

}  // namespace raymill
