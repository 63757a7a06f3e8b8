#include "dataset/frame_store.h"

#include "base/error.h"
#include "base/file.h"

#include "dataset/layout.h"

namespace raymill {
namespace fs = std::filesystem;

FrameStore::FrameStore(fs::path dataset, std::string worker)
    : dataset_(std::move(dataset)), worker_(std::move(worker)) {}

FileRecord FrameStore::stage(std::uint64_t id, const Output& output, std::string_view bytes) {
    FileRecord record{output, frame_path(id, output), bytes.size(), hash_bytes(bytes)};
    ensure_folder(fs::path(record.path).parent_path());
    const fs::path temporary = temporary_path(dataset_ / record.path, worker_);
    try {
        DiskFile file(temporary, DiskFile::Mode::create);
        file.write(bytes);
        file.start_sync();
        file.close();
    } catch (const RunError&) {
        discard(temporary);
        throw;
    }
    return record;
}

void FrameStore::commit(const std::vector<StagedFrame>& frames) {
    std::set<fs::path> folders;
    std::string lines;
    for (const StagedFrame& frame : frames) {
        for (const FileRecord& file : frame.files) {
            const fs::path final = dataset_ / file.path;
            // A temporary is taken away only when another process has recorded the same frame.
            if (!publish(temporary_path(final, worker_), final) && !fs::exists(final)) {
                throw RunError(final.string() + ": cannot write: its temporary file was removed");
            }
            folders.insert(final.parent_path());
        }
        lines += journal_line(frame.id, frame.status, frame.record);
    }
    for (const fs::path& folder : folders) sync_folder(folder);
    if (!journal_) {
        ensure_folder(kJournalFolder);
        journal_.emplace(journal_path(dataset_, worker_), DiskFile::Mode::create);
        sync_folder(dataset_ / kJournalFolder);
    }
    journal_->write(lines);
    journal_->sync();
}

void FrameStore::abandon(const StagedFrame& frame) const {
    for (const FileRecord& file : frame.files)
        discard(temporary_path(dataset_ / file.path, worker_));
}

void FrameStore::ensure_folder(const fs::path& relative) {
    const std::lock_guard lock(folders_mutex_);
    if (folders_.contains(relative)) return;
    make_folders(dataset_ / relative);
    for (fs::path each = relative; !each.empty(); each = each.parent_path()) {
        sync_folder(dataset_ / each.parent_path());
    }
    folders_.insert(relative);
}

}  // namespace raymill
