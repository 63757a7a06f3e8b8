// Plain ustar files, with no times and no owners. The owner name of the first member holds a hash
// of all the members. That hash and the file's size make the tar's *digest*. A journal uses the
// digest to identify the one version of a tar in which its offsets are valid.
#pragma once

#include <optional>

#include "dataset/disk.h"

namespace raymill {

// Appends a member's header, bytes and padding. Throws a RunError if the member is too large.
void append_member(std::string& tar, const std::string& name, std::string_view bytes);
void append_tar_end(std::string& tar);

// Writes a tar under a temporary name. The destructor removes the file unless it was published.
class TarWriter {
  public:
    TarWriter(std::filesystem::path final, const std::string& worker);
    TarWriter(const TarWriter&) = delete;
    TarWriter& operator=(const TarWriter&) = delete;
    ~TarWriter() { discard(temporary_); }

    // Adds a member, and returns the offset of its bytes in the tar.
    std::uint64_t add(const std::string& name, std::string_view bytes);

    // Ends and syncs the file, and returns its digest.
    std::uint32_t close();

    const std::filesystem::path& temporary() const { return temporary_; }

    // Durably gives the closed file its final name, in place of the version that has the digest
    // `replaced`. Returns false if another process has replaced that version first.
    bool publish(std::optional<std::uint32_t> replaced) const;

  private:
    std::filesystem::path final_, temporary_;
    DiskFile file_;
    std::string unwritten_, first_name_;
    std::uint64_t first_size_ = 0, size_ = 0, hash_ = 0;
    std::uint32_t digest_ = 0;
};

struct TarMember {
    std::string name;
    std::uint64_t offset, size;
};

// Lists the members up to the end of the tar, or up to the first damaged header.
std::vector<TarMember> list_members(const DiskFile& tar);

// Returns nullopt if the file is missing or shorter than a tar header.
std::optional<std::uint32_t> read_digest(const std::filesystem::path& tar);

// Reads the whole tar, and returns true if its members still match the hash that it was written
// with.
bool is_intact(const std::filesystem::path& tar);

}  // namespace raymill
