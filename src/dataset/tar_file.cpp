#include "dataset/tar_file.h"

#include <fmt/core.h>

#include <charconv>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "dataset/layout.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr std::size_t kBlock = 512;
constexpr std::size_t kSizeAt = 124, kChecksumAt = 148, kOwnerAt = 265, kOwnerBytes = 16;

std::uint64_t whole_blocks(std::uint64_t bytes) { return (bytes + kBlock - 1) / kBlock * kBlock; }

std::string tar_header(const std::string& name, std::uint64_t size, std::string_view owner) {
    std::string header(kBlock, '\0');
    const auto put = [&](std::size_t at, std::string_view text) {
        header.replace(at, text.size(), text);
    };
    put(0, name);
    put(100, "0000644");  // the mode, and then the user, the group and the time
    for (const std::size_t at : {108u, 116u, 136u}) put(at, "0000000");
    put(kSizeAt, fmt::format("{:011o}", size));
    // The checksum field is summed as spaces. The type flag follows it.
    put(kChecksumAt, "        0");
    put(257, "ustar");
    put(263, "00");
    put(kOwnerAt, owner);
    const unsigned sum = std::accumulate(
        header.begin(), header.end(), 0u,
        [](unsigned total, char c) { return total + static_cast<unsigned char>(c); });
    put(kChecksumAt, fmt::format("{:06o}", sum) + '\0');
    return header;
}

std::string owner_in(const std::string& header) { return header.substr(kOwnerAt, kOwnerBytes); }
std::string owner_for(std::uint64_t hash) { return fmt::format("{:016x}", hash); }

std::uint64_t with_member(std::uint64_t hash, const std::string& name, std::string_view bytes) {
    return hash_bytes(bytes, hash_bytes(name, hash));
}

std::uint32_t digest_of(const std::string& owner, std::uint64_t size) {
    return static_cast<std::uint32_t>(hash_bytes(owner, size));
}

}  // namespace

void append_member(std::string& tar, const std::string& name, std::string_view bytes) {
    if (bytes.size() >> 33 != 0) throw RunError(name + " is over the 8 GiB that a tar can hold");
    tar.append(tar_header(name, bytes.size(), "")).append(bytes);
    tar.resize(whole_blocks(tar.size()));
}

void append_tar_end(std::string& tar) { tar.append(2 * kBlock, '\0'); }

TarWriter::TarWriter(fs::path final, const std::string& worker)
    : final_(std::move(final)),
      temporary_(temporary_path(final_, worker)),
      file_(temporary_, DiskFile::Mode::temporary) {}

std::uint64_t TarWriter::add(const std::string& name, std::string_view bytes) {
    if (size_ == 0) std::tie(first_name_, first_size_) = std::pair(name, bytes.size());
    hash_ = with_member(hash_, name, bytes);
    append_member(unwritten_, name, bytes);
    if (unwritten_.size() >= 1 << 20) {
        file_.write(unwritten_);
        file_.start_sync();
        unwritten_.clear();
    }
    return std::exchange(size_, size_ + kBlock + whole_blocks(bytes.size())) + kBlock;
}

std::uint32_t TarWriter::close() {
    append_tar_end(unwritten_);
    file_.write(unwritten_);
    file_.rewind();
    file_.write(tar_header(first_name_, first_size_, owner_for(hash_)));
    file_.sync();
    file_.close();
    return digest_ = digest_of(owner_for(hash_), size_ + 2 * kBlock);
}

bool TarWriter::publish(std::optional<std::uint32_t> replaced) const {
    // The claim is named like the temporary of a worker older than any, so that a sweep removes it.
    const fs::path claim =
        temporary_path(final_, replaced ? fmt::format("0-after-{}", *replaced) : "0-first");
    replace_exclusively(temporary_, claim, final_, [&] { return read_digest(final_) == replaced; });
    sync_folder(final_.parent_path());
    return read_digest(final_) == digest_;
}

std::vector<TarMember> list_members(const DiskFile& tar) {
    std::vector<TarMember> members;
    for (std::uint64_t offset = 0;; offset += kBlock + whole_blocks(members.back().size)) {
        const std::string header = tar.read_at(offset, kBlock);
        if (header.size() < kBlock) return members;
        TarMember member{header.substr(0, std::min<std::size_t>(header.find('\0'), 100)),
                         offset + kBlock, 0};
        std::from_chars(&header[kSizeAt], &header[kSizeAt + 11], member.size, 8);
        if (header != tar_header(member.name, member.size, offset == 0 ? owner_in(header) : ""))
            return members;
        members.push_back(std::move(member));
    }
}

std::optional<std::uint32_t> read_digest(const fs::path& tar) {
    constexpr int kMostTries = 8;
    for (int tries = 1; fs::exists(tar); ++tries) {
        try {
            const DiskFile file(tar, DiskFile::Mode::read);
            const std::string header = file.read_at(0, kBlock);
            if (header.size() < kBlock) break;
            return digest_of(owner_in(header), file.size());
        } catch (const StaleFile&) {
            if (tries == kMostTries) throw;
        }
    }
    return std::nullopt;
}

bool is_intact(const fs::path& tar) {
    const DiskFile file(tar, DiskFile::Mode::read);
    std::uint64_t hash = 0;
    for (const TarMember& member : list_members(file))
        hash = with_member(hash, member.name, file.read_at(member.offset, member.size));
    return file.read_at(kOwnerAt, kOwnerBytes) == owner_for(hash);
}

}  // namespace raymill
