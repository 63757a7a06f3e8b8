#pragma once

#include "job/recipe.h"

namespace raymill {

// The job's own list, or else every name that its scene and parameters can give an object, sorted.
std::vector<std::string> read_categories(const Recipe& recipe);

}  // namespace raymill
