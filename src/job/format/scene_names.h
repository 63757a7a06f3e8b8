#pragma once

#include "job/format/object_groups.h"

namespace raymill {

using CategoryIds = std::map<std::string, std::uint32_t>;

// The names that an object or a light may refer to, or may have been mistaken for.
struct SceneNames {
    const JobNode& objects;
    const ObjectGroups& groups;
    const std::vector<std::string>& materials;  // sorted
    const CategoryIds& categories;

    std::string object(const JobNode& name) const {
        return read_object_name(name, objects, groups);
    }
};

}  // namespace raymill
