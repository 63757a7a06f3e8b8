// The models of a BOP export. Each category is one mesh at one size, in millimetres, with +Z up and
// its box centred on the origin.
#pragma once

#include "export/mesh_files.h"

namespace raymill {

constexpr double kMillimetresPerUnit = 1000;

class BopModels {
  public:
    explicit BopModels(const ExportSource& source) : source_(source), files_(source) {}

    // Notes the frame's objects. Throws an InputError if one differs from an earlier object of its
    // category in its mesh or its size.
    void add(const StoredFrame& frame);

    // Writes the models of all the frames that were added.
    void write(const std::filesystem::path& folder);

    // Returns a rigid transform, in millimetres. The models must have been written.
    Affine model_to_world(const StoredObject& object) const;

  private:
    struct Model {
        ObjectMesh mesh;     // It has no object.
        std::string object;  // the first that was seen
        std::uint64_t frame = 0;
        Affine file_to_world;  // in that frame
        Affine model_to_file;
    };

    Json write_model(Model& model, const std::filesystem::path& path) const;

    const ExportSource& source_;
    MeshFiles files_;
    std::map<std::uint32_t, Model> models_;
};

}  // namespace raymill
