#pragma once

#include "export/passes.h"

namespace raymill {

// Returns the data from which the page plays a clip: each pass's pictures, and the first tracks. A
// damaged file leaves a gap.
Json clip_data(const StoredDataset& dataset, const PassReader& passes,
               const std::vector<StoredFrame>& frames);

}  // namespace raymill
