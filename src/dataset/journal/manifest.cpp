#include "dataset/journal/manifest.h"

#include "base/error.h"
#include "dataset/journal/directory_scan.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

using Entries = std::span<const JournalIndex::Entry>;

// Without this limit, a process that is still rendering would keep this one merging for ever. That
// process runs its own merge when it ends.
constexpr int kMostMerges = 8;

std::vector<Entries> parts_of(const Layout& layout, const JournalIndex& index) {
    std::vector<Entries> parts;
    for (Entries rest = index.entries;
         parts.size() * kFramesPerManifest < layout.frames || !rest.empty();) {
        const auto end =
            std::partition_point(rest.begin(), rest.end(), [&](const JournalIndex::Entry& entry) {
                return entry.id / kFramesPerManifest == parts.size();
            });
        parts.emplace_back(rest.begin(), end);
        rest = {end, rest.end()};
    }
    return parts;
}

void write_records(const fs::path& path, const JournalIndex& index, Entries entries) {
    constexpr std::size_t kWriteBytes = 1 << 20;
    DiskFile file(path, DiskFile::Mode::temporary);
    std::string lines;
    read_records(index, entries, [&](Entries /*batch*/, const std::vector<std::string>& records) {
        for (const std::string& record : records) {
            lines.append(record).push_back('\n');
            if (lines.size() < kWriteBytes) continue;
            file.write(lines);
            lines.clear();
        }
        file.start_sync();
    });
    file.write(lines);
    file.close();
}

// Returns false if another merge finished first and removed this merge's temporary file.
bool write_manifests(const fs::path& dataset, const Layout& layout, const JournalIndex& index) {
    const std::vector<Entries> parts = parts_of(layout, index);
    for (std::size_t part = 0; part < parts.size(); ++part) {
        const fs::path path = dataset / manifest_name(part);
        const fs::path temporary = temporary_path(path, new_worker_id());
        try {
            write_records(temporary, index, parts[part]);
            if (!publish(temporary, path)) return false;
        } catch (const RunError&) {
            discard(temporary);
            throw;
        }
    }
    sync_folder(dataset);
    return true;
}

}  // namespace

JournalIndex merge_journals(const fs::path& dataset, const Layout& layout, JournalIndex index) {
    for (int merges = 1; !write_manifests(dataset, layout, index) ||
                         (merges < kMostMerges && list_journals(dataset) != index.journals);
         ++merges) {
        index = {};  // Free the old index first, so that two are never in memory.
        index = index_journals(dataset, layout);
    }
    remove_stale_temporaries(dataset, layout, index);
    return index;
}

bool is_manifest_current(const fs::path& dataset, const Layout& layout, const JournalIndex& index) {
    const std::vector<Entries> parts = parts_of(layout, index);
    for (std::size_t part = 0; part < parts.size(); ++part) {
        std::uintmax_t bytes = 0;
        for (const JournalIndex::Entry& entry : parts[part]) bytes += entry.record_size + 1;
        std::error_code missing;
        if (fs::file_size(dataset / manifest_name(part), missing) != bytes) return false;
    }
    return true;
}

}  // namespace raymill
