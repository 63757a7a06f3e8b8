// Compares the file names in a dataset's folders with its journals. On a cluster file system,
// listing a folder is far cheaper than calling stat on each file.
#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

// Removes from the index the frames that are recorded as done but lack one of their files. Returns
// their ids, sorted.
std::vector<std::uint64_t> forget_missing_frames(const std::filesystem::path& dataset,
                                                 const Layout& layout, JournalIndex& index);

// Removes the temporary files that are no longer needed. The temporary of an unrecorded frame is
// kept, because it may belong to a live process.
void remove_stale_temporaries(const std::filesystem::path& dataset, const Layout& layout,
                              const JournalIndex& index);

}  // namespace raymill
