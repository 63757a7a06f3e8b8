// A dataset's own copies of its job's file lists. Frame ids follow from them, so a run that resumes
// takes these, whatever the folder or the list file holds by then.
#pragma once

#include <filesystem>

#include "base/json.h"
#include "job/lists/entry_list.h"

namespace raymill {

// The "lists" of dataset.json.
Json describe_lists(const FileLists& lists);

// Writes those that are missing or damaged.
void keep_lists(const std::filesystem::path& dataset, const FileLists& lists,
                const std::string& worker);

// Those that are whole. The job resolves the others again, and open_dataset compares the result.
FileLists read_kept_lists(const std::filesystem::path& dataset);

}  // namespace raymill
