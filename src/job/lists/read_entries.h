#pragma once

#include "job/lists/entry_list.h"
#include "job/schema/node.h"

namespace raymill {

struct Entries {
    FileList list;                 // with no source if the job itself holds the entries
    std::filesystem::path folder;  // that their paths are relative to
    std::vector<std::size_t>
        examples;  // between them, they have every key and category of the rest
};

// What the entries are for.
struct EntryTarget {
    std::vector<std::string> extensions;  // if it takes a file
    bool is_category = false;
};

// From the value of an `each` or a `choice`. `kept`, unless null, stands in for a glob or a list
// file if it came from the same one.
Entries read_entries(const JobNode& node, const EntryTarget& target, const FileList* kept);

}  // namespace raymill
