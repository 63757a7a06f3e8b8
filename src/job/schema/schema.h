#pragma once

#include <string>

namespace raymill {

// Generates JSON Schemas from the rules that the parser uses. A schema checks each key on its own.
// Checks that involve several keys or other files are left to the parser.
std::string job_schema();
std::string scene_schema();

}  // namespace raymill
