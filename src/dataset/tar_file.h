// Plain ustar files, with no times and no owners. The owner's name of the first member holds a hash
// of all the members. That and the file's size make its *seal*, by which a journal names the one
// version of a tar in which its offsets hold.
#pragma once

#include <optional>

#include "dataset/disk.h"

namespace raymill {

// A member's header, bytes and padding. Throws a RunError if it is too large.
void append_member(std::string& tar, const std::string& name, std::string_view bytes);
void append_tar_end(std::string& tar);

// It writes under a temporary name, which it removes unless it is published.
class TarWriter {
  public:
    TarWriter(std::filesystem::path final, const std::string& worker);
    TarWriter(const TarWriter&) = delete;
    TarWriter& operator=(const TarWriter&) = delete;
    ~TarWriter() { discard(temporary_); }

    // Returns the offset of the bytes.
    std::uint64_t add(const std::string& name, std::string_view bytes);

    // Ends and syncs the file, and returns its seal.
    std::uint32_t close();

    const std::filesystem::path& temporary() const { return temporary_; }

    // Then puts it in its place for good.
    void publish();

  private:
    std::filesystem::path final_, temporary_;
    DiskFile file_;
    std::string unwritten_, first_name_;
    std::uint64_t first_size_ = 0, size_ = 0, hash_ = 0;
};

struct TarMember {
    std::string name;
    std::uint64_t offset, size;
};

// Up to the end, or to the first header that is damaged.
std::vector<TarMember> list_members(const DiskFile& tar);

// Nothing if there is no such file, or it does not start as a tar.
std::optional<std::uint32_t> read_digest(const std::filesystem::path& tar);

// Reads all of it, and tells whether its members are those that it was written with.
bool is_intact(const std::filesystem::path& tar);

}  // namespace raymill
