#pragma once

#include "assets/asset.h"

namespace raymill {

// Finds the faces that are transparent all over, such as a collision box or a hidden floor.
class InvisibleFaces {
  public:
    explicit InvisibleFaces(const AssetContents& asset);

    // Returns a flag for each face, or an empty list if no face is invisible.
    std::vector<bool> find(const Mesh& mesh) const;

  private:
    // For each material, a face is invisible if the alpha of all its vertices is below this value.
    std::vector<double> least_alphas_;
};

}  // namespace raymill
