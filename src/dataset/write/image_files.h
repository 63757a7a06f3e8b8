// Defines what each image file of a frame holds. docs/passes.md says the same for users.
#pragma once

#include "image/pass_image.h"
#include "job/job.h"

namespace raymill {

PassFormat pass_format(PassType pass, FileFormat format, const RenderSettings& render);

// Returns the prefix of a layer's channel names in an EXR file.
std::string exr_prefix(const Output& output, const std::string& layer);

// Encodes one file. `images` has one image for each of the output's layers, in the format that
// pass_format gives.
std::string encode_output(const Output& output, const std::vector<const PassImage*>& images,
                          const RenderSettings& render);

// Says why some pixels that show an object are 0 in `words`, which is a PNG of lengths. Returns
// nullopt if there are none.
std::optional<std::string> lost_pixels_warning(const Output& output, const RenderSettings& render,
                                               Projection projection, const PassImage& instances,
                                               const PassImage& words);

struct FileSize {
    double typical = 0;
    double most = 0;  // if nothing can be compressed
};

FileSize estimate_size(const Output& output, const RenderSettings& render);

}  // namespace raymill
