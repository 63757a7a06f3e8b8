#pragma once

#include <cstddef>

namespace raymill {

// Asks the system to back this memory with huge pages, if the block spans at least one.
void prefer_huge_pages(void* memory, std::size_t bytes);

// From now on, this process gives a large block back to the system as soon as it is freed. Left to
// itself, malloc keeps ever larger blocks for each thread, which adds up over thousands of assets.
void release_large_blocks_when_freed();

// Makes room in a vector or a string, on huge pages if possible. With small pages, the page faults
// of a large texture take as long as decoding it.
template <class Array>
void reserve_large(Array& array, std::size_t count) {
    array.reserve(count);
    prefer_huge_pages(array.data(), count * sizeof(array[0]));
}

template <class Array>
void resize_large(Array& array, std::size_t count) {
    reserve_large(array, count);
    array.resize(count);
}

}  // namespace raymill
