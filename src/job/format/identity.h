#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

namespace raymill {

// The first way in which two resolved jobs would give different frames, as in
// "render.spp is 16, but was 128".
//
// `draws` does not count, since it only adds frames. Nor do the paths of input files, which may be
// mounted anywhere: their contents are for the caller to compare. `stored` may be from an earlier
// release, and takes the defaults of the keys added since.
std::optional<std::string> first_difference(const nlohmann::json& stored,
                                            const nlohmann::json& current);

}  // namespace raymill
