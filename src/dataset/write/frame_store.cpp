#include "dataset/write/frame_store.h"

#include "base/error.h"
#include "base/file.h"

namespace raymill {
namespace fs = std::filesystem;

FileRecord FrameStore::stage(std::uint64_t id, const Output& output, std::string bytes) {
    FileRecord record{output, frame_path(id, output), bytes.size(), hash_bytes(bytes), {}};
    ensure_folder(fs::path(record.path).parent_path());
    const fs::path temporary = temporary_path(dataset_ / record.path, worker_);
    try {
        DiskFile file(temporary, DiskFile::Mode::temporary);
        file.write(bytes);
        file.start_sync();
        file.close();
    } catch (const RunError&) {
        discard(temporary);
        throw;
    }
    return record;
}

Store::Ids FrameStore::commit(const std::vector<StagedFrame>& frames) {
    std::set<fs::path> folders;
    std::string lines;
    Ids ids;
    for (const StagedFrame& frame : frames) {
        for (const FileRecord& file : frame.files) {
            const fs::path final = dataset_ / file.path;
            publish_or_find(temporary_path(final, worker_), final);
            folders.insert(final.parent_path());
        }
        lines.append(frame.notes).append(journal_line(frame.id, frame.status, frame.record));
        ids.push_back(frame.id);
    }
    for (const fs::path& folder : folders) sync_folder(folder);
    journal_.append(lines);
    return ids;
}

void FrameStore::abandon(const StagedFrame& frame) const {
    for (const FileRecord& file : frame.files)
        discard(temporary_path(dataset_ / file.path, worker_));
}

void FrameStore::ensure_folder(const fs::path& relative) {
    const std::lock_guard lock(folders_mutex_);
    if (folders_.contains(relative)) return;
    make_durable_folder(dataset_, relative);
    folders_.insert(relative);
}

}  // namespace raymill
