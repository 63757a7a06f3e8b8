// Comparing the names in a dataset's folders with its journals. Listing a folder costs a cluster's
// file system far less than a look at each of its files would.
#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

// Takes out of the index the frames that are recorded as done, but lack one of their files. Returns
// their ids, sorted.
std::vector<std::uint64_t> forget_missing_frames(const std::filesystem::path& dataset,
                                                 const Layout& layout, JournalIndex& index);

// The temporary of a frame that is not recorded may belong to a live process, and stays.
void remove_stale_temporaries(const std::filesystem::path& dataset, const Layout& layout,
                              const JournalIndex& index);

}  // namespace raymill
