// The masks of a stored frame's objects, and COCO's run lengths.
#pragma once

#include "export/passes.h"
#include "image/mask.h"

namespace raymill {

// Runs go down the columns, and the first counts pixels outside the mask.
using RunLengths = std::vector<std::int64_t>;

RunLengths run_lengths_of(const Mask& mask);

// Encodes run lengths in COCO's compressed form.
std::string compress_run_lengths(const RunLengths& runs);

// Returns the pixels of the `instance` pass that show the object.
Mask visible_mask(const PassImage& instances, const StoredObject& object);

// Returns each object's mask as if it were alone, by its id. Each box is the smallest possible.
std::map<std::uint32_t, Mask> read_amodal_masks(const StoredDataset& dataset,
                                                const StoredFrame& frame);

}  // namespace raymill
