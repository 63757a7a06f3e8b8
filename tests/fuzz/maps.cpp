#include <cmath>

#include "fuzz/targets.h"
#include "image/hdr.h"
#include "loader/environment_map.h"

namespace raymill::fuzz {

void fuzz_hdr(std::string_view bytes) {
    const EnvironmentMap map = prepare_environment(decode_hdr(bytes));
    require(std::isfinite(map.total_light) && map.total_light >= 0, "a map's light is finite");
}

}  // namespace raymill::fuzz
