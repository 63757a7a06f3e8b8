// Lists that come from a glob or a file. Frame ids follow from them, so they are resolved once,
// and every later run and every other rank is handed the result.
#pragma once

#include <map>
#include <memory>

#include "job/entry_list.h"

namespace raymill {

struct FileList {
    std::string
        source;  // the absolute pattern or list file; a kept list without one always applies
    std::shared_ptr<const EntryList> entries;
    bool was_kept = false;
};

using FileLists = std::map<std::string, FileList>;  // by parameter

}  // namespace raymill
