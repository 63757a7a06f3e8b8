// Decodes EXT_meshopt_compression and KHR_draco_mesh_compression.
#pragma once

#include "assets/gltf/accessor.h"

namespace raymill::gltf {

// Decompresses a buffer view. `packed` holds the bytes that the view's `extension` object names.
std::string decode_meshopt(const Value& extension, std::string_view packed);

struct DracoPrimitive {
    std::map<std::string, NumberTable> attributes;  // indexed by name, such as "POSITION"
    std::vector<std::uint32_t> indices;             // three for each triangle
};

DracoPrimitive decode_draco(Document& document, const Value& primitive, const Value& extension);

}  // namespace raymill::gltf
