#pragma once

#include "job/schema/rule.h"

namespace raymill {

// Describes the value that a list's entries are assigned to.
struct EntryTarget {
    std::string key;             // the last key of the value's path
    const Rule* rule = nullptr;  // the rule of the value itself
    // An entry that is an object is merged into a value with this rule: the value itself, or the
    // owner of a file.
    const Rule* owner = nullptr;
    // These two are empty unless the value is a file or has one.
    std::string file_key;
    std::vector<std::string> extensions;
    bool is_category = false;
};

}  // namespace raymill
