#pragma once

#include "job/lists/entry_list.h"
#include "job/lists/entry_target.h"
#include "job/schema/node.h"

namespace raymill {

struct Entries {
    FileList list;                 // The source is empty if the entries are inline in the job.
    std::filesystem::path folder;  // The entries' paths are relative to this folder.
    // The indices of a few entries that together have every key and category that occurs in the
    // list.
    std::vector<std::size_t> examples;
};

// Reads the entries from the value of an `each` or a `choice`. If `kept` is not null and came from
// the same glob or list file, it is used instead of reading that source again.
Entries read_entries(const JobNode& node, const EntryTarget& target, const FileList* kept);

}  // namespace raymill
