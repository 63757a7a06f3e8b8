// A kernel is compiled for a mask of features, and has no code for the others. It may run only on a
// scene, or a material, whose own mask is a subset of that.
#pragma once

#include "kernels/math/platform.h"

namespace raymill {

using KernelFeatures = uint32_t;

// NOLINTBEGIN(readability-identifier-naming): these are named like enumerators.
namespace feature {

// These belong to the material that is shaded.
constexpr KernelFeatures gloss = 1u << 0;     // a lobe other than Lambert's
constexpr KernelFeatures textures = 1u << 1;  // and vertex colours
constexpr KernelFeatures normal_maps = 1u << 2;
constexpr KernelFeatures transmission = 1u << 3;
constexpr KernelFeatures layers = 1u << 4;    // a clear coat or sheen
constexpr KernelFeatures unshaded = 1u << 5;  // an unlit surface or a shadow catcher
constexpr KernelFeatures of_materials = (1u << 8) - 1;

// These belong to the scene.
constexpr KernelFeatures intersectable_lights = 1u << 8;  // area lights and suns
constexpr KernelFeatures textured_emitters = 1u << 9;
constexpr KernelFeatures absorption = 1u << 10;
constexpr KernelFeatures of_lighting = intersectable_lights | textured_emitters | absorption;
constexpr KernelFeatures cutouts = 1u << 11;  // Rays can pass through some surface.

// These need a PathHistory. They are compiled together, and each is then tested at run time.
constexpr KernelFeatures light_tree = 1u << 12;
constexpr KernelFeatures panes = 1u << 13;  // Shadow rays pass through some glass.
constexpr KernelFeatures nested_solids = 1u << 14;
constexpr KernelFeatures of_interiors = light_tree | panes | nested_solids;

constexpr KernelFeatures all_but_interiors = of_materials | of_lighting | cutouts;
constexpr KernelFeatures all = all_but_interiors | of_interiors;

// Some instance moves while the shutter is open. This is not part of `all`: a kernel with it needs
// Geometry::motions, and one without it sees the scene at the middle of the shutter.
constexpr KernelFeatures motion = 1u << 15;

}  // namespace feature
// NOLINTEND(readability-identifier-naming)

RM_FUNCTION constexpr bool uses(KernelFeatures features, KernelFeatures any_of) {
    return (features & any_of) != 0;
}

RM_FUNCTION constexpr bool covers(KernelFeatures features, KernelFeatures needed) {
    return (needed & ~features) == 0;
}

// The GPU shades each class of materials in a kernel of its own. A class covers those before it.
constexpr uint32_t kShadingClasses = 4;

RM_FUNCTION constexpr KernelFeatures features_of_class(uint32_t shading_class) {
    constexpr KernelFeatures kEach[kShadingClasses] = {
        0, feature::gloss, feature::gloss | feature::textures | feature::normal_maps,
        feature::of_materials};
    return kEach[shading_class];
}

RM_FUNCTION constexpr uint32_t class_covering(KernelFeatures features) {
    uint32_t first = 0;
    while (!covers(features_of_class(first), features & feature::of_materials)) ++first;
    return first;
}

// Calls `use.operator()<variant>()` with the first of the variants that covers `needed`, or else
// with the last.
template <KernelFeatures variant, KernelFeatures... others, class Use>
auto with_variant(KernelFeatures needed, const Use& use) {
    if constexpr (sizeof...(others) > 0) {
        if (!covers(variant, needed)) return with_variant<others...>(needed, use);
    }
    return use.template operator()<variant>();
}

}  // namespace raymill
