#pragma once

#include "loader/asset_cache.h"
#include "loader/loader_process.h"

namespace raymill {

// Returns a loader that runs each load in a process of `program`. It starts as many processes as
// there are loads at once, and reuses them. Loads are interrupted once `is_stopping` returns true.
AssetCache::Loader pooled_loader(std::string program, LoadLimits limits,
                                 LoaderProcess::StopCheck is_stopping);

}  // namespace raymill
