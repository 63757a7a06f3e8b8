#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

// Writes the manifest from the index, and again if a journal has grown since that was made. Then
// removes the temporary files that can no longer be needed. Other processes may be rendering or
// merging too. Returns what the manifest holds.
JournalIndex merge_journals(const std::filesystem::path& dataset, const Layout& layout,
                            JournalIndex index);

// Whether each part of the manifest is as long as the index would make it.
bool is_manifest_current(const std::filesystem::path& dataset, const Layout& layout,
                         const JournalIndex& index);

// Whether the manifest is the only copy of its records.
bool has_lost_journals(const std::filesystem::path& dataset, const Layout& layout);

// Then writes a journal of them. Throws an InputError, and leaves none, if the manifest is damaged.
void restore_journal(const std::filesystem::path& dataset, const Layout& layout);

}  // namespace raymill
