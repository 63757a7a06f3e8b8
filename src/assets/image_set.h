#pragma once

#include <functional>
#include <map>

#include "assets/file_set.h"

namespace raymill {

// Gathers the images that an asset's materials use, to decode them in parallel.
class ImageSet {
  public:
    explicit ImageSet(FileSet& files) : files_(files) {}

    // Returns the index that a TextureUse needs for the image called `name`. `read` is called only
    // if the name is new.
    std::uint32_t add(const std::string& name, const std::function<std::string()>& read);

    // Adds an image without copying it. `bytes` must stay valid until decode_into() returns.
    std::uint32_t add_view(const std::string& name, std::string_view bytes);

    std::uint32_t add_file(const std::string& reference);

    // Fills in the asset's images. An image that cannot be read goes to FileSet::report_loss(), and
    // is removed from the materials.
    void decode_into(AssetContents& asset);

  private:
    struct Entry {
        std::string name;
        std::string bytes;
        std::string_view view;  // used if `bytes` is empty
        std::string fault;
        std::string reference;  // empty unless add_file() added the image

        // A file of floats is rounded twice: to sRGB for colours, and to this image for numbers.
        SharedImage linear;
        float peak = 0;
    };

    static SharedImage decode(Entry& entry);
    bool are_one_image(std::uint32_t first, std::uint32_t second) const;
    void resolve_alpha_or_red(AssetContents& asset) const;
    void use_linear_images(AssetContents& asset) const;

    FileSet& files_;
    std::map<std::string, std::uint32_t> indices_;
    std::vector<Entry> entries_;
};

}  // namespace raymill
