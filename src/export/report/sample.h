// Samples as many of a dataset's records as can be read quickly.
#pragma once

#include "dataset/read/stored_dataset.h"
#include "schedule/frame_set.h"

namespace raymill {

struct RecordSample {
    std::uint64_t done = 0, failed = 0;
    // True if `done` and `failed` are extrapolated from a part of the manifest.
    bool is_estimate = false;
    std::vector<StoredFrame> frames;              // finished frames, in random order
    std::vector<std::vector<StoredFrame>> clips;  // the first finished steps of a few
    // These map each message to its frames, among the records that were parsed.
    std::map<std::string, FrameSet> failures;
    std::map<std::string, FrameSet> warnings;
    bool has_all_problems = true;
};

// Samples the manifest, or the journals if the manifest is out of date. A manifest of more than
// `most_bytes` is read in evenly spread pieces. The same dataset always gives the same sample.
RecordSample sample_records(const StoredDataset& dataset, std::size_t most_frames = 5000,
                            std::uint64_t most_bytes = std::uint64_t{2} << 30);

}  // namespace raymill
