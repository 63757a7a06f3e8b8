#pragma once

#include "job/schema/node.h"
#include "job/schema/rule.h"

namespace raymill {

// What becomes of the keys that are at their defaults.
enum class Defaults : std::uint8_t { keep, omit };

// Returns a checked value with absolute paths, so that it means the same from any folder.
Json portable(const JobNode& node, const Rule& general, Defaults defaults);

}  // namespace raymill
