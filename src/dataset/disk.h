// File operations whose every result is checked. Failures are RunErrors that name the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace raymill {

// On NFS, another host has removed or replaced the file since it was opened.
struct StaleFile : RunError {
    using RunError::RunError;
};

class DiskFile {
  public:
    // Another process may remove a temporary while it is written. A local disk then goes on
    // writing, and NFS fails. In this mode both go on, and publish() finds the file gone.
    enum class Mode { read, create, temporary };

    DiskFile(std::filesystem::path path, Mode mode);
    DiskFile(const DiskFile&) = delete;
    DiskFile& operator=(const DiskFile&) = delete;
    ~DiskFile();

    void write(std::string_view bytes);

    // Seeks to the start, so that the next write overwrites the file's first bytes.
    void rewind();

    // Returns fewer than `size` bytes only at the end of the file.
    std::string read_at(std::uint64_t offset, std::size_t size) const;

    std::uint64_t size() const;

    // Starts writing to the disk, so that a later sync has less to wait for.
    void start_sync() const;
    void sync() const;

    // On NFS, an exceeded quota may be reported only by close().
    void close();

  private:
    [[noreturn]] void fail(const char* action) const;
    void fail_unless_removed(const char* action) const;

    std::filesystem::path path_;
    Mode mode_;
    int descriptor_;
};

void make_folders(const std::filesystem::path& folder);

// Makes the names in a folder durable.
void sync_folder(const std::filesystem::path& folder);

// Returns the sorted names in a folder, or an empty list if the folder does not exist.
std::vector<std::string> list_folder(const std::filesystem::path& folder);

// Writes and syncs a new temporary file. If that fails, no file is left behind.
void write_whole(const std::filesystem::path& file, std::string_view bytes);

// Syncs a closed temporary file and renames it. Returns false if the temporary is gone, which can
// happen after a clean-up by another process or a retransmitted request on NFS.
bool publish(const std::filesystem::path& temporary, const std::filesystem::path& final);

// Replaces `final` by a closed and synced temporary, but only while `is_unchanged` holds. Of
// several processes that try at once with the same `claim`, one succeeds. The caller must look at
// `final` to learn whether it was the one. The temporary may still exist afterwards.
void replace_exclusively(const std::filesystem::path& temporary, const std::filesystem::path& claim,
                         const std::filesystem::path& final,
                         const std::function<bool()>& is_unchanged);

// Publishes a frame's file. Its temporary is removed only when another process has recorded that
// frame, so a missing temporary is an error only if the final file is missing too.
void publish_or_find(const std::filesystem::path& temporary, const std::filesystem::path& final);

// Creates a folder below `root`, and syncs every folder on the path to it.
void make_durable_folder(const std::filesystem::path& root, const std::filesystem::path& relative);

// Removes a file if it can.
void discard(const std::filesystem::path& file);

}  // namespace raymill
