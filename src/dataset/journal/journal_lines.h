// Each process appends the frames that it has finished to its own journal file. A frame counts as
// committed once its line is in a journal.
//
// A line is "<id> <kind> <crc> <text>". The CRC-32 covers the rest of the line, so a torn or
// damaged line is detected and ignored without parsing its JSON. Lines of an unknown kind are
// ignored too. The kinds and their texts are:
//
//     ok, failed   the frame's record
//     ok@<digest>  the record of a frame in the tar file that has this digest
//     void         cancels the record at "<journal> <offset>"
//     input        "<role> <contents>": the hashes of a file that the frame uses
//     accepted     the same hashes, of a version that --allow-mixed has let in
//     fault        JSON that describes a GPU fault on the frame
#pragma once

#include <functional>
#include <optional>

#include "dataset/disk.h"

namespace raymill {

constexpr std::string_view kJournalSuffix = ".journal";

enum class FrameStatus : std::uint8_t { ok, failed };

using InputMark = std::pair<std::uint64_t, std::uint64_t>;

// A manifest does not say what a file was for, so a mark that is rebuilt from one has this role.
std::uint64_t role_of_name(std::string_view name);

std::string journal_line(std::uint64_t id, FrameStatus status, std::string_view record);
std::string packed_line(std::uint64_t id, std::uint32_t digest, std::string_view record);
std::string input_line(std::uint64_t id, InputMark mark);
std::string accepted_line(InputMark mark);
std::string void_line(std::uint64_t id, std::string_view address);
std::string fault_line(std::uint64_t id, std::string_view text);

// The first append creates the journal file, so a run that renders nothing leaves no journal.
class JournalWriter {
  public:
    JournalWriter(std::filesystem::path dataset, std::string worker)
        : dataset_(std::move(dataset)), worker_(std::move(worker)) {}

    // The lines are synced to the disk when this returns.
    void append(std::string_view lines);

  private:
    std::filesystem::path dataset_;
    std::string worker_;
    std::optional<DiskFile> file_;
};

struct JournalLine {
    std::uint64_t id;
    std::string_view kind, text;
    std::uint64_t text_offset;

    bool is_record() const { return kind == "ok" || kind == "failed" || kind.starts_with("ok@"); }
};

// Calls `visit` for each intact line of the journal.
void read_lines(const std::filesystem::path& journal,
                const std::function<void(const JournalLine&)>& visit);

}  // namespace raymill
