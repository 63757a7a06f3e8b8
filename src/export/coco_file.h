#pragma once

#include "dataset/disk.h"
#include "dataset/read/stored_dataset.h"

namespace raymill {

// Writes a file of COCO's instance annotations, in memory that does not grow with it. The images go
// straight to the file. The annotations go to a spill file, which close() appends.
class CocoFile {
  public:
    CocoFile(const std::filesystem::path& path, const StoredDataset& dataset);

    // Each annotation is the text of a JSON object, and gets its "id" here.
    void add(std::uint64_t image_id, const std::string& file_name,
             const std::vector<std::string>& annotations);

    void close();

  private:
    const RenderSettings& render_;
    std::filesystem::path spill_path_;
    DiskFile file_, spill_;
    std::uint64_t images_ = 0, annotations_ = 0;
};

}  // namespace raymill
