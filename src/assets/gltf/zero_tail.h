// An interrupted download may leave zeros at the end of a buffer. Sound files end in zeros too, as
// morph targets, joints and weights often do, so what counts is the data that the zeros cover.
#pragma once

#include "assets/gltf/document.h"

namespace raymill::gltf {

// Throws an InputError if a buffer's zero tail covers data of the primitive that cannot be zeros,
// and warns if it covers much that is unlikely to be. The primitive must have been read.
void check_primitive_for_zero_tail(const Document& document, const Value& primitive,
                                   AssetContents& asset);

// Warns if a buffer's zero tail covers a matrix of the skin. The skin must have been read.
void check_skin_for_zero_tail(const Document& document, const Value& skin, AssetContents& asset);

}  // namespace raymill::gltf
