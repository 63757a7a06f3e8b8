// What a frame's amodal masks give: their file, and each object's box and count of pixels.
#pragma once

#include "dataset/write/image_files.h"
#include "dataset/write/record.h"
#include "image/amodal_masks.h"

namespace raymill {

// The result has an entry for each of the scene's objects.
std::vector<AmodalStats> measure_amodal_masks(const AmodalMasks& masks, const SceneRecord& scene);

// Lists each object's mask within the image, in COCO's uncompressed run lengths.
std::string encode_amodal_masks(const AmodalMasks& masks, const SceneRecord& scene,
                                const RenderSettings& render);

FileSize estimate_amodal_size(const Job& job);

}  // namespace raymill
