// As much of a dataset's records as can be read quickly.
#pragma once

#include "dataset/read/stored_dataset.h"
#include "schedule/frame_set.h"

namespace raymill {

struct RecordSample {
    std::uint64_t done = 0, failed = 0;
    bool is_estimate = false;                  // those two come from a part of the manifest
    std::vector<StoredFrame> frames;           // finished ones, in a random order
    std::map<std::string, FrameSet> failures;  // of the records that were looked at, by the text
    std::map<std::string, FrameSet> warnings;
    bool has_all_problems = true;
};

// From the manifest or, while that is out of date, the journals. A manifest of more than
// `most_bytes` is read in evenly spread pieces. The same dataset gives the same sample.
RecordSample sample_records(const StoredDataset& dataset, std::size_t most_frames = 5000,
                            std::uint64_t most_bytes = std::uint64_t{2} << 30);

}  // namespace raymill
