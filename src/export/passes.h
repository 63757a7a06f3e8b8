// Reads a stored frame's pixels from whichever of its files holds the pass.
#pragma once

#include "dataset/read/stored_dataset.h"
#include "image/image.h"
#include "image/pass_image.h"
#include "kernels/math/vector.h"

namespace raymill {

class PassReader {
  public:
    explicit PassReader(const StoredDataset& dataset) : dataset_(dataset) {}

    // Returns the dataset's layers, each once.
    std::vector<Layer> layers() const;
    bool has(const std::string& layer) const;

    // The key is "color.png" or the like.
    bool has_file(const std::string& key) const;

    // Returns null unless the layer has a PNG file.
    static const StoredFile* png_of(const StoredFrame& frame, const std::string& layer);

    // Returns a layer's values as an EXR holds them. If the layer has no EXR, it must have a 16-bit
    // PNG.
    FloatImage values(const StoredFrame& frame, const std::string& layer) const;

    // Returns a pass of ids as floats. It takes a quarter of the memory that values() does.
    PassImage ids(const StoredFrame& frame, const std::string& layer) const;

    // Returns a pass of lengths as its 16-bit PNG holds it, or converts the EXR in the same way.
    // Calls `on_overflow` if a length of the EXR is too large for that.
    PassImage words(const StoredFrame& frame, const std::string& layer,
                    const std::function<void()>& on_overflow) const;

    // Returns an 8-bit pass as its PNG or JPEG holds it, or converts the EXR in the same way.
    // Colour keeps its alpha if a file has it.
    ByteImage shown(const StoredFrame& frame, const Layer& layer) const;

    // Returns the rows of the frame's tracks.
    std::vector<Vec4> tracks(const StoredFrame& frame) const;

    // Returns true if shown() gives colour with alpha.
    bool has_alpha(const std::string& layer) const;

  private:
    const Output* exr_of(const std::string& layer) const;

    const StoredDataset& dataset_;
};

// Throws an InputError if the frame has no file with this key.
const StoredFile& file_of(const StoredDataset& dataset, const StoredFrame& frame,
                          const std::string& key);

// Copies the first `channels` channels of an image.
PassImage to_pass_image(const ByteImage& image, std::uint32_t channels);

}  // namespace raymill
