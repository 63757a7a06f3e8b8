#include "dataset/journal/journal_lines.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include "base/file.h"
#include "base/text.h"
#include "dataset/layout.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// `head` is the id and the kind, each with its space.
std::string crc_text(std::string_view head, std::string_view text) {
    const std::uint32_t crc = libdeflate_crc32(0, head.data(), head.size());
    return fmt::format("{:08x}", libdeflate_crc32(crc, text.data(), text.size()));
}

std::string make_line(std::uint64_t id, std::string_view kind, std::string_view text) {
    const std::string head = fmt::format("{} {} ", id, kind);
    std::string line = head + crc_text(head, text) + ' ';
    line.reserve(line.size() + text.size() + 1);  // a record may be megabytes long
    line.append(text).push_back('\n');
    return line;
}

std::optional<JournalLine> parse_line(std::string_view line, std::uint64_t offset) {
    std::string_view rest = line;
    const auto id = parse_number<std::uint64_t>(take_word(rest));
    const std::string_view kind = take_word(rest);
    const std::string_view head = line.substr(0, line.size() - rest.size() + 1);
    const std::string_view crc = take_word(rest);
    if (!id || rest.empty() || crc != crc_text(head, rest.substr(1))) return std::nullopt;
    return JournalLine{*id, kind, rest.substr(1), offset + line.size() - rest.size() + 1};
}

}  // namespace

std::uint64_t role_of_name(std::string_view name) { return hash_bytes(name); }

std::string journal_line(std::uint64_t id, FrameStatus status, std::string_view record) {
    return make_line(id, status == FrameStatus::ok ? "ok" : "failed", record);
}

std::string packed_line(std::uint64_t id, std::uint32_t digest, std::string_view record) {
    return make_line(id, fmt::format("ok@{}", digest), record);
}

std::string input_line(std::uint64_t id, InputMark mark) {
    return make_line(id, "input", fmt::format("{} {}", mark.first, mark.second));
}

std::string accepted_line(InputMark mark) {
    return make_line(0, "accepted", fmt::format("{} {}", mark.first, mark.second));
}

std::string void_line(std::uint64_t id, std::string_view address) {
    return make_line(id, "void", address);
}

std::string fault_line(std::uint64_t id, std::string_view text) {
    return make_line(id, "fault", text);
}

void JournalWriter::append(std::string_view lines) {
    if (!file_) {
        make_folders(dataset_ / kJournalFolder);
        file_.emplace(dataset_ / kJournalFolder / (worker_ + std::string(kJournalSuffix)),
                      DiskFile::Mode::create);
        sync_folder(dataset_ / kJournalFolder);
        sync_folder(dataset_);
    }
    file_->write(lines);
    file_->sync();
}

void read_lines(const fs::path& journal, const std::function<void(const JournalLine&)>& visit) {
    const DiskFile file(journal, DiskFile::Mode::read);
    std::string unread;
    std::uint64_t offset = 0;  // The position of `unread` in the file.
    const std::uint64_t block_bytes = std::clamp<std::uint64_t>(file.size(), 4 << 10, 1 << 20);
    for (;;) {
        const std::string block = file.read_at(offset + unread.size(), block_bytes);
        if (block.empty()) return;
        unread += block;
        std::size_t start = 0;
        for (std::size_t end = unread.find('\n'); end != std::string::npos;
             end = unread.find('\n', start)) {
            if (const auto line =
                    parse_line(std::string_view(unread).substr(start, end - start), offset + start))
                visit(*line);
            start = end + 1;
        }
        unread.erase(0, start);
        offset += start;
    }
}

}  // namespace raymill
