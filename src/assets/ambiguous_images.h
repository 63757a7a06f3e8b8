#pragma once

#include <map>

#include "assets/asset.h"

namespace raymill {

// MTL, FBX and DAE do not say whether a bump map holds heights or normals, nor whether the alpha of
// a colour map is a cut-out. This class decides from the decoded pixels, once for each image.
class AmbiguousImages {
  public:
    explicit AmbiguousImages(AssetContents& asset) : asset_(asset) {}

    void interpret(MaterialSpec& material);

  private:
    AssetContents& asset_;
    std::map<std::uint32_t, std::uint32_t> normal_maps_;  // from a bump image to its normal map
    std::map<std::uint32_t, bool> cutouts_;               // by the colour map's image
};

}  // namespace raymill
