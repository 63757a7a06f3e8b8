#pragma once

#include "export/batched_format.h"
#include "export/mesh_files.h"

namespace raymill {

// A format with a folder for each object, which holds its numbered views in RGBA.
class ObjectFormat : public BatchedFormat {
  public:
    explicit ObjectFormat(const ExportSource& source);

    void expect_views(std::uint64_t count) final { views_ = count; }

  protected:
    bool is_whole(const Views& views) const { return views.size() == views_; }

    // Refuses a camera that one angle does not describe.
    void require_square_view(const StoredFrame& frame) const;

    // Returns the objects that come from files, apart from shadow catchers.
    std::vector<ObjectMesh> subjects_of(const StoredFrame& frame) const;

    static std::string view_stem(const StoredFrame& frame) {
        return fmt::format("{:03}", frame.view);
    }

    // Writes the images of each variant into its folder, unless that path is empty.
    void write_views(const std::vector<Views>& batch,
                     const std::vector<std::filesystem::path>& folders) const;

  private:
    std::uint64_t views_ = 0;
};

}  // namespace raymill
