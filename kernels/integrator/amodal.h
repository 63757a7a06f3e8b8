// Traces the amodal masks. A pixel has the ray of the other labels, and every other object is
// ignored.
#pragma once

#include "kernels/film/amodal_tile.h"
#include "kernels/integrator/labels.h"

namespace raymill {

RM_FUNCTION bool hits_object(const SceneView& scene, const Ray& ray, uint32_t label,
                             float least_opacity) {
    const Geometry& geometry = scene.geometry;
    const auto counts = [&](const Geometry& /*geometry*/, const MeshPoint& point, bool front) {
        return label_of(geometry.instances[point.instance], point.triangle) == label &&
               OpaqueEnough{scene.materials, least_opacity}(geometry, point, front);
    };
    Pending entries[kStackCapacity];
    const ArrayStack stack{entries};
    Traversal<Query::any> traversal;
    traversal.start(geometry, ray, kFarthest);
    while (traversal.is_busy()) {
        if (traversal.has_node()) traversal.visit_node(geometry, stack);
        while (traversal.has_triangle()) traversal.visit_triangle(geometry, counts);
        traversal.resume(geometry, stack, [&ray] { return ray; });
        if (!traversal.has_instance()) continue;
        const Instance& next = geometry.instances[traversal.next_instance()];
        if (next.labels != nullptr || next.label == label) {
            traversal.enter_instance(geometry, stack, ray);
        } else {
            traversal.skip_instance();
        }
    }
    return traversal.hit().instance != kNoInstance;
}

RM_FUNCTION const AmodalTile& tile_of_word(const AmodalView& masks, uint32_t word) {
    uint32_t low = 0;
    for (uint32_t high = masks.tile_count; high - low > 1;) {
        const uint32_t middle = (low + high) / 2;
        (masks.tiles[middle].first_word <= word ? low : high) = middle;
    }
    return masks.tiles[low];
}

// Returns one bit of a word of the tile.
RM_FUNCTION bool trace_amodal_bit(const SceneView& scene, const RenderParams& params,
                                  const AmodalTile& tile, uint32_t word, uint32_t bit) {
    const uint32_t column = (word - tile.first_word) / tile.words_per_column();
    const uint32_t row = (word - tile.first_word) % tile.words_per_column() * kRowsPerWord + bit;
    if (row >= tile.height) return false;
    const Vec2 pixel = {static_cast<float>(tile.left + static_cast<int32_t>(column)) + 0.5f,
                        static_cast<float>(tile.top + static_cast<int32_t>(row)) + 0.5f};
    const CameraRay start = camera_ray(params.camera, pixel, {});
    return start.exists && hits_object(scene, start.ray, tile.label, params.label_opacity);
}

// A GPU gives each bit to a lane of a warp instead.
RM_FUNCTION void trace_amodal_word(const SceneView& scene, const RenderParams& params,
                                   const AmodalView& masks, uint32_t word) {
    const AmodalTile& tile = tile_of_word(masks, word);
    uint32_t bits = 0;
    for (uint32_t bit = 0; bit < kRowsPerWord; ++bit)
        bits |= trace_amodal_bit(scene, params, tile, word, bit) ? 1u << bit : 0;
    masks.words[word] = bits;
}

}  // namespace raymill
