#pragma once

#include <bitset>
#include <map>

#include "assets/asset.h"

namespace raymill {

// Says why a face cannot be seen. The two causes are undone by different material overrides.
enum class Invisibility : std::uint8_t { clear_material, clear_vertices };

constexpr std::array kInvisibilities = {Invisibility::clear_material, Invisibility::clear_vertices};

class InvisibilitySet {
  public:
    void add(Invisibility cause) { bits_[static_cast<std::size_t>(cause)] = true; }
    bool has(Invisibility cause) const { return bits_[static_cast<std::size_t>(cause)]; }
    bool empty() const { return bits_.none(); }

    bool operator==(const InvisibilitySet&) const = default;

  private:
    std::bitset<kInvisibilities.size()> bits_;
};

// Describes the faces of one material that are invisible for one cause.
struct InvisibleSurface {
    Invisibility cause{};
    std::uint32_t material = 0;
    double greatest_map_value = 1;  // of the material's own opacity map
    double greatest_vertex_alpha = 0;

    // Returns true if some of the faces can be seen once the overrides are applied.
    bool is_revealed_by(const MaterialEdits& overrides, const AssetContents& asset) const;
};

// Finds the faces that are transparent all over, such as a collision box or a hidden floor.
class InvisibleFaces {
  public:
    explicit InvisibleFaces(const AssetContents& asset);

    // Returns a flag for each face, or an empty list if no face is invisible for this cause.
    std::vector<bool> find(const Mesh& mesh, Invisibility cause);

    // Describes all the faces that find() has flagged.
    std::vector<InvisibleSurface> surfaces() const;

  private:
    // A face of the material is invisible if the alpha of all its vertices is below a threshold.
    struct Thresholds {
        double with_material = 0;
        double alone = 0;  // below this value, the face stays invisible whatever its opacity
        double greatest_map_value = 1;
    };

    std::vector<Thresholds> thresholds_;  // for each material
    std::map<std::pair<std::uint32_t, Invisibility>, double> greatest_alphas_;
};

}  // namespace raymill
