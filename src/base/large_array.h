#pragma once

#include <cstddef>

namespace raymill {

// Asks the system to back this memory with huge pages, if there is enough of it.
void prefer_huge_pages(void* memory, std::size_t bytes);

// Resizes a vector or a string. Touching a large texture's pages one by one takes as long as
// decoding it does.
template <class Array>
void resize_large(Array& array, std::size_t count) {
    array.reserve(count);
    prefer_huge_pages(array.data(), count * sizeof(array[0]));
    array.resize(count);
}

}  // namespace raymill
