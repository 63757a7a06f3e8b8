#pragma once

#include <optional>

#include "assets/asset.h"
#include "assets/gltf/document.h"

namespace raymill::gltf {

// A primitive's triangles; none if it is made of points or lines, or has no positions.
std::optional<Mesh> read_primitive(Document& document, const Value& primitive);

}  // namespace raymill::gltf
