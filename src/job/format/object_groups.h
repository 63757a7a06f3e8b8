// An entry of the scene's objects with "count" is a group. It stands for its members, NAME_000,
// NAME_001 and so on, which are ordinary objects once the job is expanded.
#pragma once

#include <map>

#include "job/format/document.h"
#include "job/schema/node.h"

namespace raymill {

// The members of each group, by the group's name.
using ObjectGroups = std::map<std::string, std::vector<std::string>>;

// Returns true if this path within the scene is that of an object's count.
bool is_count_path(const KeyPath& path);

// Replaces each group in `document` with its members. A count that a parameter varies gives as many
// as its largest value. `root` is the same job after check().
ObjectGroups expand_object_groups(const JobNode& root, JobDocument& document);

// Returns the text of `name`. Fails unless it names one of `objects`, or one of the groups.
std::string read_object_name(const JobNode& name, const JobNode& objects,
                             const ObjectGroups& groups);

}  // namespace raymill
