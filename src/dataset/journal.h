// Journals: each process appends the frames that it has finished to a file of its own. A frame
// exists once its line does.
//
// A line is "<id> <kind> <crc> <text>". The CRC-32 covers the rest of the line, so a torn or
// damaged line is known, and ignored, without parsing its JSON. So is a line of an unknown kind.
//
//     ok, failed   the frame's record
//     ok@<seal>    the same, for a frame in the tar file that has this seal
//     void         cancels the record at "<journal> <offset>"
//     input        "<name> <contents>": the hashes of a file that the frame shows
//     fault        JSON: the GPU faulted on the frame
#pragma once

#include <functional>
#include <span>

#include "dataset/disk.h"
#include "dataset/layout.h"

namespace raymill {

enum class FrameStatus : std::uint8_t { ok, failed };

using InputMark = std::pair<std::uint64_t, std::uint64_t>;

std::string journal_line(std::uint64_t id, FrameStatus status, std::string_view record);
std::string packed_line(std::uint64_t id, std::uint32_t seal, std::string_view record);
std::string input_line(std::uint64_t id, InputMark mark);
std::string fault_line(std::uint64_t id, std::string_view text);

// Its file is made by the first append, so an idle run leaves none.
class JournalWriter {
  public:
    JournalWriter(std::filesystem::path dataset, std::string worker)
        : dataset_(std::move(dataset)), worker_(std::move(worker)) {}

    // They are on the disk when this returns.
    void append(std::string_view lines);

  private:
    std::filesystem::path dataset_;
    std::string worker_;
    std::optional<DiskFile> file_;
};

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

    std::vector<std::uint64_t>
        unsealed;                   // sorted: done once, but their tar is gone or not the same
    std::vector<InputMark> inputs;  // sorted
    std::map<std::uint64_t, std::string> faults;

    const Entry* find(std::uint64_t id) const;
    bool is_done(std::uint64_t id) const {
        return find(id) != nullptr && find(id)->status == FrameStatus::ok;
    }

    // Of the frames that are done and, if `failed_too`, of those that have failed.
    FrameSet places(const FrameOrder& order, bool failed_too) const;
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
