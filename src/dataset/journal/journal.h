// Reads and indexes all journals of a dataset.
#pragma once

#include <set>
#include <span>

#include "dataset/journal/journal_lines.h"
#include "dataset/layout.h"

namespace raymill {

// A snapshot of the contents of a dataset's journals.
struct JournalIndex {
    struct Journal {
        std::filesystem::path path;
        std::uintmax_t size = 0;

        bool operator==(const Journal&) const = default;
    };

    struct Entry {
        std::uint64_t id;
        std::uint64_t record_offset;
        std::uint32_t record_size;
        std::uint32_t journal;
        FrameStatus status;
    };

    std::vector<Journal> journals;

    // There is one entry for each frame, sorted by id. A successful record wins over a failure.
    // Among records of the same status, the latest wins.
    std::vector<Entry> entries;

    // The sorted ids of frames that were once done, but whose tar is gone or has another digest.
    std::vector<std::uint64_t> stale;
    std::set<std::uint64_t> voided;  // These frames have had a record cancelled.
    std::vector<InputMark> inputs;   // sorted
    std::set<InputMark> accepted_inputs;
    std::map<std::uint64_t, std::string> faults;

    const Entry* find(std::uint64_t id) const;
    bool is_done(std::uint64_t id) const {
        return find(id) != nullptr && find(id)->status == FrameStatus::ok;
    }

    // Returns the schedule indices of the frames that are done, and of the failed frames if
    // `failed_too` is set.
    FrameSet schedule_indices(const FrameOrder& order, bool failed_too) const;
};

std::vector<JournalIndex::Journal> list_journals(const std::filesystem::path& dataset);

JournalIndex index_journals(const std::filesystem::path& dataset, const Layout& layout = {});

// Calls `visit` with one batch of entries at a time, in order, together with their records.
using RecordVisitor =
    std::function<void(std::span<const JournalIndex::Entry>, const std::vector<std::string>&)>;
void read_records(const JournalIndex& index, std::span<const JournalIndex::Entry> entries,
                  const RecordVisitor& visit);

// Cancels every record of these frames that existed when the index was built. `ids` must be sorted.
void void_records(const std::filesystem::path& dataset, const JournalIndex& index,
                  const std::vector<std::uint64_t>& ids);

}  // namespace raymill
