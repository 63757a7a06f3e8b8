// An object's faces as one mesh, for the formats that store models.
#pragma once

#include "export/mesh_files.h"

namespace raymill {

struct FlatMesh {
    std::vector<Double3> positions, normals;
    std::vector<std::array<std::uint8_t, 3>> colors;  // the file's base colour, in sRGB
    std::vector<Face> faces;

    Box bounds() const;

    // A mirroring reverses the faces, so that the outside stays the front.
    void transform(const Affine& transform);
};

// Returns the faces that the render could see, in the file's own coordinates.
FlatMesh flatten(const PreparedAsset& asset, const ObjectMesh& object);

enum class PlyEncoding { ascii, binary };

std::string encode_ply(const FlatMesh& mesh, PlyEncoding encoding);

}  // namespace raymill
