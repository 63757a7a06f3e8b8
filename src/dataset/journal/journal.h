// Reading all of a dataset's journals.
#pragma once

#include <span>

#include "dataset/journal/journal_lines.h"
#include "dataset/layout.h"

namespace raymill {

// What the journals of a dataset say, at one moment.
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

    // One for each frame, sorted by id. An ok beats a failure, and then a later record an earlier.
    std::vector<Entry> entries;

    std::vector<std::uint64_t> stale;  // sorted: done once, but their tar is gone or not the same
    std::vector<InputMark> inputs;     // sorted
    std::map<std::uint64_t, std::string> faults;

    const Entry* find(std::uint64_t id) const;
    bool is_done(std::uint64_t id) const {
        return find(id) != nullptr && find(id)->status == FrameStatus::ok;
    }

    // Of the frames that are done and, if `failed_too`, of those that have failed.
    FrameSet schedule_indices(const FrameOrder& order, bool failed_too) const;
};

std::vector<JournalIndex::Journal> list_journals(const std::filesystem::path& dataset);

JournalIndex index_journals(const std::filesystem::path& dataset, const Layout& layout = {});

// Calls `visit` with a batch of the entries at a time, in their order, and with their records.
using RecordVisitor =
    std::function<void(std::span<const JournalIndex::Entry>, const std::vector<std::string>&)>;
void read_records(const JournalIndex& index, std::span<const JournalIndex::Entry> entries,
                  const RecordVisitor& visit);

// Cancels every record of these frames that was there when the index was made. `ids` are sorted.
void void_records(const std::filesystem::path& dataset, const JournalIndex& index,
                  const std::vector<std::uint64_t>& ids);

}  // namespace raymill
