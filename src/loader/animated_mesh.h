// Prepares the meshes of an animated asset, and poses them on the host.
#pragma once

#include "assets/binding.h"
#include "loader/prepared_mesh.h"

namespace raymill {

// Does as prepare_mesh does, and adds the rig. The mesh must be in its file's coordinates.
PreparedMesh prepare_animated_mesh(const Mesh& mesh, const Binding& binding,
                                   std::vector<uint32_t>* source_faces);

// The same for a mesh that will be given MovedVertices.
PreparedMesh prepare_deforming_mesh(const Mesh& mesh, std::vector<uint32_t>* source_faces);

// Returns the box, in the file's coordinates, around the whole animation. It also sets the rig's
// sphere. Both come from a sample of times.
Box measure_animation(PreparedMesh& mesh, const Skeleton& skeleton);

// Poses in the kernels' form, one after another.
struct PoseKeys {
    std::vector<TransformKey> joints;
    std::vector<float> weights;
    uint32_t count = 0;

    void add(const PreparedMesh& mesh, const Skeleton::Pose& pose);
};

// The result points into host memory, and has no arrays to write to yet.
Posing posing_of(const PreparedMesh& mesh, const PoseKeys& keys);

// The posed triangles must have been written. Only the nodes are needed of the other arrays.
void refit_on_host(Posing work);

}  // namespace raymill
