#include "dataset/journal/journal.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "dataset/tar_file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

using Entry = JournalIndex::Entry;

constexpr std::size_t kReadBytes = 1 << 20;

std::string address_of(const JournalIndex::Journal& journal, std::uint64_t offset) {
    return fmt::format("{} {}", journal.path.filename().string(), offset);
}

template <class Value>
void sort_and_dedupe(std::vector<Value>& values) {
    std::sort(values.begin(), values.end());
    values.erase(std::unique(values.begin(), values.end()), values.end());
}

class Indexer {
  public:
    Indexer(const fs::path& dataset, const Layout& layout) : dataset_(dataset), layout_(layout) {}

    JournalIndex run() {
        index_.journals = list_journals(dataset_);
        for (std::uint32_t i = 0; i < index_.journals.size(); ++i)
            read_lines(index_.journals[i].path, [&](const JournalLine& line) { take(line, i); });

        const auto is_void = [&](const Entry& entry) {
            return index_.voided.contains(entry.id) &&
                   voids_.contains(address_of(index_.journals[entry.journal], entry.record_offset));
        };
        std::vector<Entry>& entries = index_.entries;
        std::erase_if(entries, is_void);
        std::sort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) {
            return std::tie(a.id, a.status, b.journal, b.record_offset) <
                   std::tie(b.id, b.status, a.journal, a.record_offset);
        });
        const auto same_frame = [](const Entry& a, const Entry& b) { return a.id == b.id; };
        entries.erase(std::unique(entries.begin(), entries.end(), same_frame), entries.end());
        for (const Entry& entry : stale_) {
            if (!is_void(entry) && index_.find(entry.id) == nullptr)
                index_.stale.push_back(entry.id);
        }
        sort_and_dedupe(index_.stale);
        sort_and_dedupe(index_.inputs);
        return std::move(index_);
    }

  private:
    void take(const JournalLine& line, std::uint32_t journal) {
        // A run with more draws may record ids beyond the layout's, but none beyond the limit.
        if (line.id >= kMaxFrames) return;
        if (line.is_record()) {
            (has_current_digest(line) ? index_.entries : stale_)
                .push_back({line.id, line.text_offset, static_cast<std::uint32_t>(line.text.size()),
                            journal,
                            line.kind == "failed" ? FrameStatus::failed : FrameStatus::ok});
        } else if (line.kind == "void") {
            index_.voided.insert(line.id);
            voids_.emplace(line.text);
        } else if (line.kind == "input" || line.kind == "accepted") {
            std::string_view rest = line.text;
            const auto name = parse_number<std::uint64_t>(take_word(rest));
            const auto contents = parse_number<std::uint64_t>(take_word(rest));
            if (!name || !contents) return;
            index_.inputs.emplace_back(*name, *contents);
            if (line.kind == "accepted") index_.accepted_inputs.emplace(*name, *contents);
        } else if (line.kind == "fault") {
            index_.faults[line.id] = line.text;
        }
    }

    bool has_current_digest(const JournalLine& line) {
        if (!layout_.is_packed() || line.kind == "failed") return true;
        const auto [digest, is_new] = digests_.try_emplace(layout_.tar_of(line.id));
        if (is_new) digest->second = read_digest(dataset_ / tar_path(digest->first));
        return digest->second && line.kind.size() > 3 &&
               digest->second == parse_number<std::uint32_t>(line.kind.substr(3));
    }

    const fs::path& dataset_;
    const Layout& layout_;
    JournalIndex index_;
    std::vector<Entry> stale_;
    std::set<std::string> voids_;
    std::map<std::uint64_t, std::optional<std::uint32_t>> digests_;
};

// Reads the records one journal at a time and in long reads, because many small reads from many
// files are slow on a cluster file system.
std::vector<std::string> read_batch(const JournalIndex& index, std::span<const Entry> entries) {
    constexpr std::uint64_t kMostSkipped = 4096;
    std::map<std::uint32_t, std::vector<const Entry*>> by_journal;
    for (const Entry& entry : entries) by_journal[entry.journal].push_back(&entry);
    std::vector<std::string> records(entries.size());
    const auto end_of = [](const Entry* entry) {
        return entry->record_offset + entry->record_size;
    };
    for (auto& [journal, own] : by_journal) {
        std::sort(own.begin(), own.end(), [](const Entry* a, const Entry* b) {
            return a->record_offset < b->record_offset;
        });
        const DiskFile file(index.journals[journal].path, DiskFile::Mode::read);
        for (auto first = own.begin(), end = first; first != own.end();) {
            const std::uint64_t start = (*first)->record_offset;
            for (++end; end != own.end() &&
                        (*end)->record_offset <
                            std::min(end_of(end[-1]) + kMostSkipped, start + kReadBytes);)
                ++end;
            const std::string bytes = file.read_at(start, end_of(end[-1]) - start);
            for (; first != end; ++first)
                records[static_cast<std::size_t>(*first - entries.data())] =
                    bytes.substr((*first)->record_offset - start, (*first)->record_size);
        }
    }
    return records;
}

}  // namespace

const Entry* JournalIndex::find(std::uint64_t id) const {
    const auto found = std::partition_point(entries.begin(), entries.end(),
                                            [id](const Entry& entry) { return entry.id < id; });
    return found != entries.end() && found->id == id ? &*found : nullptr;
}

FrameSet JournalIndex::schedule_indices(const FrameOrder& order, bool failed_too) const {
    FrameSet ids;
    for (const Entry& entry : entries) {
        if (failed_too || entry.status == FrameStatus::ok) ids.append(entry.id, entry.id + 1);
    }
    return order.schedule_indices_of(ids);
}

std::vector<JournalIndex::Journal> list_journals(const fs::path& dataset) {
    std::vector<JournalIndex::Journal> journals;
    for (const std::string& name : list_folder(dataset / kJournalFolder)) {
        if (!name.ends_with(kJournalSuffix)) continue;
        const fs::path path = dataset / kJournalFolder / name;
        journals.push_back({path, fs::file_size(path)});
    }
    return journals;
}

JournalIndex index_journals(const fs::path& dataset, const Layout& layout) {
    return Indexer(dataset, layout).run();
}

void read_records(const JournalIndex& index, std::span<const Entry> entries,
                  const RecordVisitor& visit) {
    constexpr std::size_t kBatchBytes = 64 << 20;
    while (!entries.empty()) {
        std::size_t count = 0;
        for (std::size_t bytes = 0; count < entries.size() && bytes < kBatchBytes; ++count)
            bytes += entries[count].record_size + 64;
        visit(entries.first(count), read_batch(index, entries.first(count)));
        entries = entries.subspan(count);
    }
}

void void_records(const fs::path& dataset, const JournalIndex& index,
                  const std::vector<std::uint64_t>& ids) {
    if (ids.empty()) return;
    std::string lines;
    for (const JournalIndex::Journal& journal : index.journals) {
        read_lines(journal.path, [&](const JournalLine& line) {
            if (line.is_record() && line.text_offset < journal.size &&
                std::binary_search(ids.begin(), ids.end(), line.id))
                lines += void_line(line.id, address_of(journal, line.text_offset));
        });
    }
    JournalWriter(dataset, new_worker_id()).append(lines);
}

}  // namespace raymill
