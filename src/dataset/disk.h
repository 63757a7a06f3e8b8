// File operations whose every result is checked. Failures are RunErrors that name the path.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

class DiskFile {
  public:
    enum class Mode { read, create };

    DiskFile(std::filesystem::path path, Mode mode);
    DiskFile(const DiskFile&) = delete;
    DiskFile& operator=(const DiskFile&) = delete;
    ~DiskFile();

    void write(std::string_view bytes);

    // Goes back to the start, for the next write to replace what is there.
    void rewind();

    // Fewer than `size` bytes only at the end of the file.
    std::string read_at(std::uint64_t offset, std::size_t size) const;

    // Starts writing to the disk, so that a later sync has less to wait for.
    void start_sync() const;
    void sync() const;

    // On NFS, a full quota may show only here.
    void close();

  private:
    [[noreturn]] void fail(const char* action) const;

    std::filesystem::path path_;
    int descriptor_;
};

void make_folders(const std::filesystem::path& folder);

// Makes the names in a folder durable.
void sync_folder(const std::filesystem::path& folder);

// Sorted; none if the folder does not exist.
std::vector<std::string> list_folder(const std::filesystem::path& folder);

// Writes and syncs a new file, or leaves none.
void write_whole(const std::filesystem::path& file, std::string_view bytes);

// Syncs a closed temporary file and gives it its final name. Returns false if it is no longer
// there, which a clean-up by another process, or a repeated request on NFS, can bring about.
bool publish(const std::filesystem::path& temporary, const std::filesystem::path& final);

// The same for a frame's file, whose temporary is taken away only when another process has recorded
// that frame.
void publish_or_find(const std::filesystem::path& temporary, const std::filesystem::path& final);

// Makes a folder below `root`, and the names on the way to it, durable.
void make_durable_folder(const std::filesystem::path& root, const std::filesystem::path& relative);

// Removes a file if it can.
void discard(const std::filesystem::path& file);

}  // namespace raymill
