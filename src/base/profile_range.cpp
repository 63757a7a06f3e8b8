#include "base/profile_range.h"

#ifdef RAYMILL_NVTX
#include <nvtx3/nvToolsExt.h>

#include <mutex>
#endif

namespace raymill {

#ifdef RAYMILL_NVTX
ProfileRange::ProfileRange(const char* name) {
    // NVTX would otherwise initialize itself on first use, while other threads read its tables.
    static std::once_flag initialized;
    std::call_once(initialized, [] { nvtxInitialize(nullptr); });
    nvtxRangePushA(name);
}
ProfileRange::~ProfileRange() { nvtxRangePop(); }
#else
ProfileRange::ProfileRange(const char* /*name*/) {}
ProfileRange::~ProfileRange() = default;
#endif

}  // namespace raymill
