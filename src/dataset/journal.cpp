#include "dataset/journal.h"

#include <fmt/core.h>
#include <libdeflate.h>

#include <algorithm>
#include <tuple>

#include "base/text.h"
#include "dataset/disk.h"
#include "dataset/layout.h"

namespace raymill {
namespace {

using Entry = JournalIndex::Entry;

constexpr std::string_view kSuffix = ".journal";
constexpr std::size_t kReadBytes = 1 << 20;

// `head` is the id and the status, each with its space.
std::string crc_text(std::string_view head, std::string_view record) {
    const std::uint32_t crc = libdeflate_crc32(0, head.data(), head.size());
    return fmt::format("{:08x}", libdeflate_crc32(crc, record.data(), record.size()));
}

std::optional<Entry> parse_line(std::string_view line, std::uint64_t offset,
                                std::uint32_t journal) {
    std::string_view rest = line;
    const auto id = parse_number<std::uint64_t>(take_word(rest));
    const std::string_view status = take_word(rest);
    const std::string_view head = line.substr(0, line.size() - rest.size() + 1);
    const std::string_view crc = take_word(rest);
    if (!id || rest.empty() || (status != "ok" && status != "failed")) return std::nullopt;
    const std::string_view record = rest.substr(1);
    if (crc != crc_text(head, record)) return std::nullopt;
    return Entry{*id, offset + line.size() - record.size(),
                 static_cast<std::uint32_t>(record.size()), journal,
                 status == "ok" ? FrameStatus::ok : FrameStatus::failed};
}

void read_journal(JournalIndex& index, std::uint32_t journal) {
    const DiskFile file(index.journals[journal].path, DiskFile::Mode::read);
    std::string unread;
    std::uint64_t offset = 0;  // of `unread` in the file
    for (;;) {
        const std::string block = file.read_at(offset + unread.size(), kReadBytes);
        if (block.empty()) return;
        unread += block;
        std::size_t start = 0;
        for (std::size_t end = unread.find('\n'); end != std::string::npos;
             end = unread.find('\n', start)) {
            const std::string_view line = std::string_view(unread).substr(start, end - start);
            if (const auto entry = parse_line(line, offset + start, journal)) {
                index.entries.push_back(*entry);
            }
            start = end + 1;
        }
        unread.erase(0, start);
        offset += start;
    }
}

}  // namespace

std::string journal_line(std::uint64_t id, FrameStatus status, std::string_view record) {
    const std::string head = fmt::format("{} {} ", id, status == FrameStatus::ok ? "ok" : "failed");
    return fmt::format("{}{} {}\n", head, crc_text(head, record), record);
}

std::filesystem::path journal_path(const std::filesystem::path& dataset,
                                   const std::string& worker) {
    return dataset / kJournalFolder / (worker + std::string(kSuffix));
}

bool JournalIndex::is_done(std::uint64_t id) const {
    const auto found = std::partition_point(entries.begin(), entries.end(),
                                            [id](const Entry& entry) { return entry.id < id; });
    return found != entries.end() && found->id == id && found->status == FrameStatus::ok;
}

std::vector<JournalIndex::Journal> list_journals(const std::filesystem::path& dataset) {
    std::vector<JournalIndex::Journal> journals;
    for (const std::string& name : list_folder(dataset / kJournalFolder)) {
        if (!name.ends_with(kSuffix)) continue;
        const std::filesystem::path path = dataset / kJournalFolder / name;
        journals.push_back({path, std::filesystem::file_size(path)});
    }
    return journals;
}

JournalIndex index_journals(const std::filesystem::path& dataset) {
    JournalIndex index{list_journals(dataset), {}};
    for (std::uint32_t i = 0; i < index.journals.size(); ++i) read_journal(index, i);
    std::vector<Entry>& entries = index.entries;
    std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
        return std::tie(a.id, a.status, b.journal, b.record_offset) <
               std::tie(b.id, b.status, a.journal, a.record_offset);
    });
    const auto same_frame = [](const Entry& a, const Entry& b) { return a.id == b.id; };
    entries.erase(std::unique(entries.begin(), entries.end(), same_frame), entries.end());
    return index;
}

}  // namespace raymill
