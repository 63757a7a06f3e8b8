// dataset.json has the hashes of the files that the job itself names, but only of those that frame
// 0 shows. The files of objects that are disabled in frame 0 are compared with the frames' records.
#pragma once

#include "dataset/journal/journal.h"
#include "job/job.h"
#include "loader/asset_cache.h"

namespace raymill {

// For each object that is disabled in frame 0, picks a finished frame that shows it. The search is
// limited; the InputLedger catches what it misses, frame by frame.
std::vector<JournalIndex::Entry> frames_with_optional_objects(const Job& job,
                                                              const JournalIndex& index);

// Loads these frames' scenes, and throws an InputError if such a file has changed since.
void require_same_optional_files(const Job& job, AssetCache& cache, const JournalIndex& index,
                                 std::span<const JournalIndex::Entry> frames);

}  // namespace raymill
