#pragma once

#include <string>

namespace raymill {

// JSON Schemas, from the rules that the parser checks by. They cover each key on its own. What
// involves several keys or other files is left to the parser.
std::string job_schema();
std::string scene_schema();

}  // namespace raymill
