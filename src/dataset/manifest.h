#pragma once

#include "dataset/journal.h"
#include "job/job.h"

namespace raymill {

// Writes the manifest from the journals, and again if one of them grew meanwhile. Then removes the
// temporary files that can no longer be needed. Other processes may be rendering or merging too.
// Returns what the manifest holds.
JournalIndex merge_journals(const std::filesystem::path& dataset, const Job& job,
                            const std::string& worker);

}  // namespace raymill
