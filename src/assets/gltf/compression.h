// EXT_meshopt_compression and KHR_draco_mesh_compression.
#pragma once

#include "assets/gltf/accessor.h"

namespace raymill::gltf {

// The bytes of a buffer view, from its `extension` object and the packed bytes that that names.
std::string decode_meshopt(const Value& extension, std::string_view packed);

struct DracoPrimitive {
    std::map<std::string, NumberTable> attributes;  // by glTF's names, such as "POSITION"
    std::vector<std::uint32_t> indices;             // of triangles
};

DracoPrimitive decode_draco(Document& document, const Value& primitive, const Value& extension);

}  // namespace raymill::gltf
