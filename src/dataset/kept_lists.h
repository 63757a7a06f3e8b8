// A dataset keeps its own copies of its job's file lists. Frame ids follow from the lists, so a
// resumed run uses these copies, even if the source folder or the list file has changed.
#pragma once

#include <filesystem>

#include "base/json.h"
#include "job/lists/entry_list.h"

namespace raymill {

// Returns the value of "lists" in dataset.json.
Json describe_lists(const FileLists& lists);

// Writes the copies that are missing or damaged.
void keep_lists(const std::filesystem::path& dataset, const FileLists& lists,
                const std::string& worker);

// Returns the copies that are intact. The job resolves the other lists again, and open_dataset
// compares the result with the header.
FileLists read_kept_lists(const std::filesystem::path& dataset);

}  // namespace raymill
