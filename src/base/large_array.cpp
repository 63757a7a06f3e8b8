#include "base/large_array.h"

#include <sys/mman.h>

#include <memory>

namespace raymill {

void prefer_huge_pages(void* memory, std::size_t bytes) {
    constexpr std::size_t kHugePage = 2 << 20;
    if (std::align(kHugePage, kHugePage, memory, bytes) != nullptr)
        madvise(memory, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
}

}  // namespace raymill
