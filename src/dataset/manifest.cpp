#include "dataset/manifest.h"

#include <map>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "dataset/disk.h"
#include "dataset/layout.h"
#include "dataset/survey.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

using Entry = JournalIndex::Entry;

// A process that is still rendering would keep this one merging for ever, and merges when it ends.
constexpr int kMostMerges = 8;

class RecordReader {
  public:
    explicit RecordReader(const JournalIndex& index) : index_(index) {}

    std::string read(const Entry& entry) {
        constexpr std::size_t kMostOpenFiles = 256;
        if (!open_.contains(entry.journal) && open_.size() == kMostOpenFiles)
            open_.erase(open_.begin());
        const fs::path& path = index_.journals[entry.journal].path;
        const DiskFile& file =
            open_.try_emplace(entry.journal, path, DiskFile::Mode::read).first->second;
        return file.read_at(entry.record_offset, entry.record_size);
    }

  private:
    const JournalIndex& index_;
    std::map<std::uint32_t, DiskFile> open_;
};

void write_records(const fs::path& path, std::span<const Entry> entries, RecordReader& reader) {
    constexpr std::size_t kWriteBytes = 1 << 20;
    DiskFile file(path, DiskFile::Mode::create);
    std::string lines;
    for (const Entry& entry : entries) {
        lines.append(reader.read(entry)).push_back('\n');
        if (lines.size() < kWriteBytes) continue;
        file.write(lines);
        lines.clear();
    }
    file.write(lines);
    file.close();
}

// False if another merge, on finishing, removed this one's temporary file.
bool write_manifests(const fs::path& dataset, const JournalIndex& index, std::uint64_t frame_count,
                     const std::string& worker) {
    RecordReader reader(index);
    std::span<const Entry> rest = index.entries;
    for (std::uint64_t part = 0; part * kFramesPerManifest < frame_count || !rest.empty(); ++part) {
        const auto end = std::partition_point(rest.begin(), rest.end(), [part](const Entry& entry) {
            return entry.id / kFramesPerManifest == part;
        });
        const fs::path path = dataset / manifest_name(part);
        const fs::path temporary = temporary_path(path, worker);
        try {
            write_records(temporary, {rest.begin(), end}, reader);
            if (!publish(temporary, path)) return false;
        } catch (const RunError&) {
            discard(temporary);
            throw;
        }
        rest = {end, rest.end()};
    }
    sync_folder(dataset);
    return true;
}

// The temporary of a frame that is not recorded may belong to a live process, and stays.
void remove_stale_temporaries(const fs::path& dataset, const Job& job, const JournalIndex& index) {
    for (const std::string& name : list_folder(dataset)) {
        const std::string final = final_name_of(name);
        if (final == kHeaderFile || (final.starts_with("manifest.") && final.ends_with(".jsonl"))) {
            discard(dataset / name);
        }
    }
    survey_folders(dataset, job, index, [&](const ImageFolder& folder) {
        for (const std::string& name : folder.names) {
            const std::string final = final_name_of(name);
            const auto id = parse_number<std::uint64_t>(final.substr(0, final.find('.')));
            if (id && index.is_done(*id)) discard(folder.path / name);
        }
    });
}

}  // namespace

JournalIndex merge_journals(const fs::path& dataset, const Job& job, const std::string& worker) {
    for (int merges = 1;; ++merges) {
        JournalIndex index = index_journals(dataset);
        if (!write_manifests(dataset, index, job.frame_count(), worker)) continue;
        if (merges < kMostMerges && list_journals(dataset) != index.journals) continue;
        remove_stale_temporaries(dataset, job, index);
        return index;
    }
}

}  // namespace raymill
