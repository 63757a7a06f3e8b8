#pragma once

#include <span>

#include "dataset/journal.h"
#include "job/job.h"

namespace raymill {

struct ImageFolder {
    std::filesystem::path path;
    std::vector<std::string> names;  // of all that is in it, sorted
    const Output& output;
    std::span<const JournalIndex::Entry> frames;  // that belong there
};

using FolderVisitor = std::function<void(const ImageFolder&)>;

// Visits the folders of the recorded frames, once for each output. Listing a folder costs a
// cluster's file system far less than a look at each of its files would.
void survey_folders(const std::filesystem::path& dataset, const Job& job, const JournalIndex& index,
                    const FolderVisitor& visit);

// Takes out of the index the frames that are recorded as done, but lack one of their files.
void forget_missing_frames(const std::filesystem::path& dataset, const Job& job,
                           JournalIndex& index);

}  // namespace raymill
