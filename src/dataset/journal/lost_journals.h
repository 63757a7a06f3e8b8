// When journals have been deleted, the manifest holds the only copy of their records. They must be
// rebuilt before the manifest is written again.
#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

// Returns true if the manifest has records and there is no journal at all.
bool has_lost_journals(const std::filesystem::path& dataset, const Layout& layout);

// Returns the ids of the frames that only the manifest has. It may bring `index` up to date.
FrameSet find_lost_records(const std::filesystem::path& dataset, const Layout& layout,
                           JournalIndex& index);

// Writes those frames' records to a new journal, updates `index`, and returns their number. If the
// manifest is damaged, this throws an InputError and leaves no journal.
std::uint64_t restore_lost_records(const std::filesystem::path& dataset, const Layout& layout,
                                   JournalIndex& index);

}  // namespace raymill
