// Tasks that cannot communicate may each see another version of a file that is edited while they
// run. Their journals then disagree about the file's hash.
#pragma once

#include "dataset/journal/journal.h"

namespace raymill {

constexpr const char* kMixedInputRemedy =
    ". To redo those frames, run raymill status DIR --verify --mark and render again; to keep "
    "them, render again with --allow-mixed";

struct MixedInput {
    std::string name;
    std::map<std::string, FrameSet> ids_by_checksum;
    bool is_accepted = true;  // by a run with --allow-mixed

    std::string describe() const;
};

// Returns the files of which the finished frames show several versions. It reads the records only
// if the journals disagree.
std::vector<MixedInput> find_mixed_inputs(const JournalIndex& index);

// Records that the user has accepted every version of the files so far.
void accept_mixed_inputs(const std::filesystem::path& dataset, const JournalIndex& index);

}  // namespace raymill
