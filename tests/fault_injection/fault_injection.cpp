// Preloaded into the program, this brings about what goes wrong on a cluster.
//
// A mesh's name says what loading it does: crash, hang, killed (always, or just once), or taint,
// after which the process crashes on its next mesh. FAULT_LOADS names a file that gets a line for
// each load.
//
// FAULT="<kind> <n> <folder>" strikes at the nth write, sync or rename below the folder, and with
// FAULT_RANK, on that rank only:
//
//     kill     SIGKILL, in the middle if it is a write
//     power    the same, and what was not synced is lost: all of it for an even n, and for an odd
//              one the contents of files and the new names of colour files, but not the
//              journals
//     full     from then on, there is no space
//     hang     from then on, the disk does not answer
//     freeze   SIGSTOP
//
// A file below the folder FAULT_NFS fails with ESTALE once it is removed or replaced, as it
// does when another host does that.
//
// The file FAULT_APPEARS is created just after a stream has failed to open it, as if by another
// process.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>
#include <vector>

namespace {

namespace fs = std::filesystem;

template <class Function>
Function* real(const char* name) {
    return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

struct Disk {
    std::string kind, folder;
    long strike_at = 0, steps = 0;
    std::mutex mutex;
    std::map<fs::path, std::uintmax_t> synced_sizes;  // of the files that have grown since
    std::vector<std::pair<fs::path, fs::path>> unsynced_renames;

    Disk() {
        const std::string rank = variable("FAULT_RANK");
        if (rank.empty() || rank == variable("OMPI_COMM_WORLD_RANK") ||
            rank == variable("PMIX_RANK"))
            std::istringstream(variable("FAULT")) >> kind >> strike_at >> folder;
    }

    bool holds(const fs::path& path) const {
        return !folder.empty() && path.string().starts_with(folder);
    }

    void lose_power() const {
        const bool loses_all = strike_at % 2 == 0;
        std::error_code ignored;
        for (const auto& [path, size] : synced_sizes) {
            if (loses_all || path.extension() != ".journal") fs::resize_file(path, size, ignored);
        }
        for (const auto& [from, to] : unsynced_renames) {
            if (loses_all || to.parent_path().string().find("color") != std::string::npos)
                real<decltype(rename)>("rename")(to.c_str(), from.c_str());
        }
    }

    // Returns true if the disk is full.
    template <class Tear>
    bool step(const Tear& tear) {
        if (++steps < strike_at) return false;
        if (steps == strike_at) tear();
        while (kind == "hang") pause();
        if (kind == "power") lose_power();
        if (kind == "freeze" && steps == strike_at) raise(SIGSTOP);
        if (kind == "kill" || kind == "power") raise(SIGKILL);
        errno = ENOSPC;
        return kind == "full";
    }
};

Disk& disk() {
    static Disk& only = *new Disk;  // writes go on after static destructors
    return only;
}

fs::path path_of(int descriptor) {
    std::error_code ignored;
    return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}

bool is_stale(int descriptor) {
    static const bool is_nfs = !variable("FAULT_NFS").empty();
    struct stat status {};
    if (!is_nfs || !path_of(descriptor).string().starts_with(variable("FAULT_NFS")) ||
        fstat(descriptor, &status) != 0 || status.st_nlink > 0)
        return false;
    errno = ESTALE;
    return true;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int access(const char* name, int mode) noexcept {
    static bool is_tainted = false;
    const fs::path path = name;
    if (path.extension() == ".obj") {
        const std::string stem = path.stem();
        std::ofstream(variable("FAULT_LOADS"), std::ios::app) << stem + '\n';
        if (is_tainted || stem == "crash") {
            signal(SIGSEGV, SIG_DFL);  // A sanitizer's handler would report the crash as a finding.
            raise(SIGSEGV);
        }
        while (stem == "hang") pause();
        if (stem == "killed" ||
            (stem == "killed-once" && mkdir((path.string() + ".seen").c_str(), 0700) == 0))
            raise(SIGKILL);
        is_tainted = stem == "taint";
    }
    return real<decltype(access)>("access")(name, mode);
}

extern "C" FILE* fopen64(const char* name, const char* mode) {
    static auto* const real_open = real<FILE*(const char*, const char*)>("fopen64");
    FILE* const file = real_open(name, mode);
    if (file == nullptr && name == variable("FAULT_APPEARS")) {
        fclose(real_open(name, "a"));
        errno = ENOENT;
    }
    return file;
}

extern "C" ssize_t write(int descriptor, const void* bytes, std::size_t count) {
    static auto* const real_write = real<decltype(write)>("write");
    const fs::path path = disk().folder.empty() ? "" : path_of(descriptor);
    if (is_stale(descriptor)) return -1;
    if (!disk().holds(path)) return real_write(descriptor, bytes, count);
    const std::lock_guard lock(disk().mutex);
    disk().synced_sizes.try_emplace(path, lseek(descriptor, 0, SEEK_CUR));
    const bool is_full = disk().step([&] {
        if (disk().kind != "freeze") real_write(descriptor, bytes, count / 2);
    });
    return is_full || is_stale(descriptor) ? -1 : real_write(descriptor, bytes, count);
}

extern "C" ssize_t pread(int descriptor, void* bytes, std::size_t count, off_t offset) {
    static auto* const real_pread = real<decltype(pread)>("pread");
    return is_stale(descriptor) ? -1 : real_pread(descriptor, bytes, count, offset);
}

// It does not really sync, which would only be slow.
extern "C" int fsync(int descriptor) {
    const fs::path path = path_of(descriptor);
    if (is_stale(descriptor)) return -1;
    if (!disk().holds(path)) return 0;
    const std::lock_guard lock(disk().mutex);
    disk().step([] {});
    disk().synced_sizes.erase(path);
    std::erase_if(disk().unsynced_renames,
                  [&](const auto& each) { return each.second.parent_path() == path; });
    return 0;
}

extern "C" int rename(const char* from, const char* to) noexcept {
    if (!disk().holds(to)) return real<decltype(rename)>("rename")(from, to);
    const std::lock_guard lock(disk().mutex);
    disk().step([] {});
    if (auto unsynced = disk().synced_sizes.extract(from))
        disk().synced_sizes[to] = unsynced.mapped();
    disk().unsynced_renames.emplace_back(from, to);
    return real<decltype(rename)>("rename")(from, to);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
