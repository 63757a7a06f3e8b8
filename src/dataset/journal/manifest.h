#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

// Writes the manifest from the index, and rewrites it if a journal has grown since the index was
// built. Then removes the temporary files that can no longer be needed. Other processes may be
// rendering or merging at the same time. Returns the index that the manifest was written from.
JournalIndex merge_journals(const std::filesystem::path& dataset, const Layout& layout,
                            JournalIndex index);

// Returns true if each part of the manifest has the size that the index predicts.
bool is_manifest_current(const std::filesystem::path& dataset, const Layout& layout,
                         const JournalIndex& index);

}  // namespace raymill
