#pragma once

#include <assimp/material.h>

#include <optional>
#include <string>
#include <vector>

#include "base/affine.h"

namespace raymill::assimp {

// Assimp's AI_MATKEY macros expand to the members of this type.
struct PropertyKey {
    std::string name;
    unsigned texture_type = 0;
    unsigned index = 0;
};

// Reads the properties of a material, whose own getters would need the library to be linked.
class MaterialProperties {
  public:
    explicit MaterialProperties(const aiMaterial& material) : material_(material) {}

    const aiMaterialProperty* find(const PropertyKey& key) const;

    // Returns no numbers if the property is absent or is text.
    std::vector<double> numbers(const PropertyKey& key) const;
    double number_or(const PropertyKey& key, double fallback) const;

    // A single number stands for a grey.
    std::optional<Double3> color(const PropertyKey& key) const;

    std::optional<std::string> text(const PropertyKey& key) const;

  private:
    const aiMaterial& material_;
};

}  // namespace raymill::assimp
