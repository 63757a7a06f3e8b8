#pragma once

#include "assets/gltf/document.h"
#include "assets/number_table.h"

namespace raymill::gltf {

// Reads the accessor whose index `reference` holds, whatever its component type, and whether it is
// interleaved, normalised or sparse. Its elements must have at least `columns` components.
NumberTable read_accessor(Document& document, const Value& reference, std::size_t columns);

// Turns integers into fractions if the accessor says that they are normalised.
void apply_normalization(const Value& accessor, NumberTable& table);

// Returns the number of bytes in one element of an accessor.
std::size_t element_size(const Value& accessor);

}  // namespace raymill::gltf
