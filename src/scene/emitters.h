#pragma once

#include <deque>
#include <map>

#include "scene/snapshot.h"

namespace raymill {

struct WeighedLight {
    Light light;
    double power;  // for a distant light, the irradiance that it gives

    // If the light's emission is a parameter, these are its number and the power at an emission
    // of 1.
    uint32_t parameter = 0;
    double unit_power = 0;
};

// Lists a scene's emissive triangles. Which triangles of a mesh emit, and how much of that their
// textures let through, is costly to estimate and does not depend on the placement or the strength.
// So it is remembered for as long as the mesh lives.
class EmissionCache {
  public:
    std::vector<WeighedLight> list_emitters(const GeometryTable& geometry,
                                            const MaterialTable& materials);

    // The number of meshes whose emission was estimated so far.
    std::uint64_t estimates() const { return estimates_; }

  private:
    struct EmissiveTriangle {
        uint32_t triangle;
        uint32_t slot;
        Vec3 mean;  // of the emission texture times the opacity
    };

    // A mesh's emission under one set of materials.
    struct Estimate {
        std::vector<double> inputs;  // every value of the materials that the estimate depends on
        std::vector<std::weak_ptr<const ByteImage>> images;
        std::shared_ptr<const std::vector<EmissiveTriangle>> triangles;
    };

    static Estimate inputs_of(const GeometryTable& geometry, const MaterialTable& materials,
                              uint32_t instance);
    static std::vector<EmissiveTriangle> estimate(const GeometryTable& geometry,
                                                  const MaterialTable& materials,
                                                  uint32_t instance);
    std::shared_ptr<const std::vector<EmissiveTriangle>> triangles_of(
        const GeometryTable& geometry, const MaterialTable& materials, uint32_t instance);

    std::map<std::weak_ptr<const PreparedMesh>, std::deque<Estimate>, std::owner_less<>> meshes_;
    std::uint64_t estimates_ = 0;
};

}  // namespace raymill
