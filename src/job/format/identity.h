#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>

namespace raymill {

// Describes the first difference that would make two resolved jobs give different frames, as in
// "render.spp is 16, but was 128".
//
// `draws` is ignored, since it only adds frames. The paths of input files are ignored too, since
// the files may be mounted anywhere. The caller must compare their contents. `stored` may come from
// an earlier release, and gets the defaults of the keys added since.
std::optional<std::string> first_difference(const nlohmann::json& stored,
                                            const nlohmann::json& current);

}  // namespace raymill
