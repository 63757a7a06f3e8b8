#include "dataset/disk.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "base/error.h"
#include "base/file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail_on(const fs::path& path, const char* action, int number) {
    const std::string message =
        fmt::format("{}: cannot {}: {}", path.string(), action, describe_errno(number));
    if (number == ESTALE) throw StaleFile(message);
    throw RunError(message);
}

bool means_gone(int number) { return number == ENOENT || number == ESTALE; }

// Returns errno, or 0. Some file systems have no sync, at least for folders.
int sync_descriptor(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL || errno == ENOTSUP ? 0 : errno;
}

int sync_path(const fs::path& path) {
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return errno;
    const int error = sync_descriptor(descriptor);
    close(descriptor);
    return error;
}

}  // namespace

DiskFile::DiskFile(fs::path path, Mode mode)
    : path_(std::move(path)),
      mode_(mode),
      descriptor_(open(path_.c_str(),
                       O_CLOEXEC | (mode == Mode::read ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC),
                       0666)) {
    if (descriptor_ < 0) fail(mode == Mode::read ? "open" : "create");
}

DiskFile::~DiskFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void DiskFile::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
        if (written < 0 && errno != EINTR) return fail_unless_removed("write");
        if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
    }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file
void DiskFile::rewind() {
    if (lseek(descriptor_, 0, SEEK_SET) != 0) fail_unless_removed("write");
}

std::string DiskFile::read_at(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    std::size_t done = 0;
    while (done < size) {
        const ssize_t count =
            pread(descriptor_, &bytes[done], size - done, static_cast<off_t>(offset + done));
        if (count == 0) break;
        if (count < 0 && errno != EINTR) fail("read");
        if (count > 0) done += static_cast<std::size_t>(count);
    }
    bytes.resize(done);
    return bytes;
}

std::uint64_t DiskFile::size() const {
    struct stat status {};
    if (fstat(descriptor_, &status) != 0) fail("read");
    return static_cast<std::uint64_t>(status.st_size);
}

void DiskFile::start_sync() const { sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

void DiskFile::sync() const {
    if (sync_descriptor(descriptor_) != 0) fail_unless_removed("sync");
}

void DiskFile::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) fail_unless_removed("write");
}

void DiskFile::fail(const char* action) const { fail_on(path_, action, errno); }

// A handle can also go stale while its file stays. That file lacks bytes, so it must be removed.
void DiskFile::fail_unless_removed(const char* action) const {
    if (mode_ != Mode::temporary || errno != ESTALE) fail(action);
    if (unlink(path_.c_str()) != 0 && !means_gone(errno)) fail(action);
}

void make_folders(const fs::path& folder) {
    std::error_code error;
    fs::create_directories(folder, error);
    if (error) fail_on(folder, "create the folder", error.value());
}

void sync_folder(const fs::path& folder) {
    if (const int error = sync_path(folder); error != 0) fail_on(folder, "sync", error);
}

std::vector<std::string> list_folder(const fs::path& folder) {
    std::vector<std::string> names;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        names.push_back(entry->path().filename().string());
    }
    if (error && error.value() != ENOENT && error.value() != ENOTDIR) {
        fail_on(folder, "list", error.value());
    }
    std::sort(names.begin(), names.end());
    return names;
}

void write_whole(const fs::path& file, std::string_view bytes) {
    try {
        DiskFile disk_file(file, DiskFile::Mode::temporary);
        disk_file.write(bytes);
        disk_file.sync();
        disk_file.close();
    } catch (const RunError&) {
        discard(file);
        throw;
    }
}

bool publish(const fs::path& temporary, const fs::path& final) {
    int error = sync_path(temporary);
    if (error == 0 && rename(temporary.c_str(), final.c_str()) != 0) error = errno;
    if (error != 0 && !means_gone(error)) fail_on(final, "write", error);
    return error == 0;
}

// A link fails if its name exists, even on NFS and Lustre, where locks cannot be trusted. Whoever
// finds a claim renames it, for its owner if need be, so a process that dies blocks no other.
void replace_exclusively(const fs::path& temporary, const fs::path& claim, const fs::path& final,
                         const std::function<bool()>& is_unchanged) {
    const int error = link(temporary.c_str(), claim.c_str()) == 0 ? 0 : errno;
    if (means_gone(error)) return;
    const bool has_links = error == 0 || error == EEXIST;
    if (!is_unchanged()) {
        if (error == 0) discard(claim);
    } else if (rename((has_links ? claim : temporary).c_str(), final.c_str()) != 0 &&
               !means_gone(errno)) {
        fail_on(final, "write", errno);
    }
}

void publish_or_find(const fs::path& temporary, const fs::path& final) {
    if (!publish(temporary, final) && !fs::exists(final))
        throw RunError(final.string() + ": cannot write: its temporary file was removed");
}

void make_durable_folder(const fs::path& root, const fs::path& relative) {
    make_folders(root / relative);
    for (fs::path each = relative; !each.empty(); each = each.parent_path())
        sync_folder(root / each.parent_path());
}

void discard(const fs::path& file) { unlink(file.c_str()); }

}  // namespace raymill
