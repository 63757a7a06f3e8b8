// Journals: each process appends the frames that it has finished to a file of its own. A frame
// exists once its line does.
//
// A line is "<id> <status> <crc> <record>". The CRC-32 covers the rest of the line, so a torn or
// damaged line is known, and ignored, without parsing the record's JSON.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace raymill {

enum class FrameStatus : std::uint8_t { ok, failed };

std::string journal_line(std::uint64_t id, FrameStatus status, std::string_view record);

std::filesystem::path journal_path(const std::filesystem::path& dataset, const std::string& worker);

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

    bool is_done(std::uint64_t id) const;
};

std::vector<JournalIndex::Journal> list_journals(const std::filesystem::path& dataset);

JournalIndex index_journals(const std::filesystem::path& dataset);

}  // namespace raymill
