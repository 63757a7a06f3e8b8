// A stored frame's pixels, from whichever of its files has them.
#pragma once

#include "dataset/read/stored_dataset.h"
#include "image/image.h"
#include "image/pass_image.h"

namespace raymill {

class PassReader {
  public:
    explicit PassReader(const StoredDataset& dataset) : dataset_(dataset) {}

    // The dataset's, each once.
    std::vector<Layer> layers() const;
    bool has(const std::string& layer) const;

    // Null unless the layer has a PNG file.
    static const StoredFile* png_of(const StoredFrame& frame, const std::string& layer);

    // The values as an EXR holds them. Without one, only for the passes that have 16-bit PNGs.
    FloatImage values(const StoredFrame& frame, const std::string& layer) const;

    // A pass of 8 bits, as its PNG holds it or would. Colour keeps its alpha where that is known.
    ByteImage shown(const StoredFrame& frame, const Layer& layer) const;

    // Whether `shown` gives colour with alpha.
    bool has_alpha(const std::string& layer) const {
        return !dataset_.render.background || exr_of(layer) != nullptr;
    }

  private:
    const Output* exr_of(const std::string& layer) const;

    const StoredDataset& dataset_;
};

// Of the first `channels` channels.
PassImage to_plane(const ByteImage& image, std::uint32_t channels);

}  // namespace raymill
