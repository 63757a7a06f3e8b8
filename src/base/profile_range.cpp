#include "base/profile_range.h"

#ifdef RAYMILL_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace raymill {

#ifdef RAYMILL_NVTX
ProfileRange::ProfileRange(const char* name) { nvtxRangePushA(name); }
ProfileRange::~ProfileRange() { nvtxRangePop(); }
#else
ProfileRange::ProfileRange(const char* /*name*/) {}
ProfileRange::~ProfileRange() = default;
#endif

}  // namespace raymill
