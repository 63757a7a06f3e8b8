// Calls Assimp. The library is loaded with the first file that needs it, because linking it would
// lengthen the start of every process. So only its C functions and its structures may be used.
#pragma once

#include <assimp/scene.h>

#include <memory>
#include <string>
#include <vector>

#include "base/affine.h"
#include "model/mesh_formats.h"

namespace raymill::assimp {

struct ImportedScene {
    std::shared_ptr<const aiScene> scene;

    // Assimp goes on without the parts of a file that it cannot read. These lines of its log say
    // so.
    std::vector<std::string> losses;

    // Assimp gives the first material of a DAE file to faces that name none.
    bool has_unbound_faces = false;
};

// Imports an FBX or DAE file from memory. Assimp opens no file for either format. Throws an
// InputError with the cause, or a RunError if the library cannot be loaded.
ImportedScene import_scene(std::string_view bytes, MeshFormat format);

inline std::string to_string(const aiString& text) { return {text.data, text.length}; }

inline Double3 to_double3(const aiVector3D& v) { return {v.x, v.y, v.z}; }

inline Affine to_affine(const aiMatrix4x4& m) {
    return {{m.a1, m.b1, m.c1}, {m.a2, m.b2, m.c2}, {m.a3, m.b3, m.c3}, {m.a4, m.b4, m.c4}};
}

}  // namespace raymill::assimp
