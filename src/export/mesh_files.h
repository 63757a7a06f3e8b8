// Finds and loads the meshes that a dataset was rendered from.
#pragma once

#include <mutex>

#include "export/source.h"
#include "loader/prepared_asset.h"

namespace raymill {

// What an object of a stored frame was made of.
struct ObjectMesh {
    const StoredObject* object = nullptr;
    std::string file;      // as the job writes it; empty for a built-in shape
    std::string checksum;  // of the file, as it was rendered
    Shape shape = Shape::rectangle;
    std::optional<bool> y_up;
    bool is_bare = false;        // The job replaced its materials, so they were not loaded.
    bool is_background = false;  // It catches shadows.
    bool is_animated = false;
    MaterialEdits overrides;  // only those that can make invisible faces visible
    PrepareOptions needs;     // only the parts that are left out

    // Returns a name for messages.
    std::string name() const;
};

// Describes each of the frame's objects. The results point into the frame.
std::vector<ObjectMesh> meshes_of(const StoredDataset& dataset, const StoredFrame& frame);

struct FoundMesh {
    std::filesystem::path path;  // empty for a built-in shape
    PreparedAsset asset;
};

// Any thread may use a MeshFiles.
class MeshFiles {
  public:
    explicit MeshFiles(const ExportSource& source);

    // Throws an InputError unless it finds a file with the checksum that the frame recorded.
    FoundMesh load(const ObjectMesh& mesh) const;

  private:
    // Returns the files below --assets that have the name's last part.
    std::vector<std::filesystem::path> search(const std::filesystem::path& name) const;

    const ExportOptions& options_;
    std::vector<std::filesystem::path> folders_;
    mutable std::once_flag is_indexed_;
    mutable std::multimap<std::string, std::filesystem::path> index_;
};

}  // namespace raymill
