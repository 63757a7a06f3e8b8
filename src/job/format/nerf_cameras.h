#pragma once

#include "job/schema/node.h"

namespace raymill {

// Reads the cameras of a transforms file from NeRF, instant-ngp or nerfstudio, and converts them to
// a job's camera keys.
class NerfCameras {
  public:
    // Intrinsics are scaled from the file's image size to the render's. Throws an InputError.
    NerfCameras(const InputFile& file, const RenderSettings& render);

    std::size_t size() const { return cameras_.size(); }
    JobNode operator[](std::size_t index) const {
        return {cameras_[index], {"frames", std::to_string(index)}, sources_};
    }
    std::uint64_t hash() const { return hash_; }

  private:
    Sources sources_;
    std::vector<Json> cameras_;
    std::uint64_t hash_ = 0;
};

}  // namespace raymill
