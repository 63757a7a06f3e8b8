// Tells what a stored frame's objects were made of, without any of the job's files.
#pragma once

#include <map>

#include "base/json.h"

namespace raymill {

// Returns the name of the scene's entry that made an object: its own, or that of its "count".
std::string stored_entry_name(const Json& stored_job, const std::string& object);

// Returns the scene's entry for each of the named objects, with the frame's values in it.
// `parameters` is the field of that name in the frame's record.
std::map<std::string, Json> stored_object_entries(const Json& stored_job, const Json& parameters,
                                                  const std::vector<std::string>& names);

}  // namespace raymill
