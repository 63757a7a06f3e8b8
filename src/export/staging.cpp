#include "export/staging.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <set>

#include "base/error.h"
#include "dataset/disk.h"
#include "dataset/layout.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// A staging folder has this file from the start. Before the entries move up, it gets their names,
// one per line.
constexpr const char* kContentsFile = ".contents";

fs::path staging_path(const fs::path& output, const std::string& worker) {
    return temporary_path(output / "export", worker);
}

bool is_staging(const std::string& name) {
    const std::optional<Temporary> temporary = parse_temporary(name);
    return temporary && temporary->final_name == "export";
}

// Returns the entries of the output folder that have moved up from this staging folder.
std::set<std::string> moved_from(const fs::path& staging) {
    const std::vector<std::string> above = list_folder(staging.parent_path());
    const std::vector<std::string> left = list_folder(staging);
    std::set<std::string> moved;
    std::ifstream contents(staging / kContentsFile);
    for (std::string name; std::getline(contents, name);) {
        if (std::ranges::binary_search(above, name) && !std::ranges::binary_search(left, name))
            moved.insert(name);
    }
    return moved;
}

// The list of contents outlives the entries that it names, so this can itself be killed.
void remove_staging(const fs::path& staging) {
    std::error_code ignored;
    for (const std::string& name : moved_from(staging))
        fs::remove_all(staging.parent_path() / name, ignored);
    fs::remove(staging / kContentsFile, ignored);
    fs::remove_all(staging, ignored);
}

}  // namespace

void Staging::require_free(const fs::path& output) {
    if (output.empty() || output == "-") throw InputError("--output: names no folder");
    if (fs::exists(output) && !fs::is_directory(output))
        throw InputError(output.string() + ": is a file; the output must be a folder");
    const std::vector<std::string> names = list_folder(output);
    std::set<std::string> remains;
    for (const std::string& name : names) {
        if (is_staging(name)) remains.merge(moved_from(output / name));
    }
    for (const std::string& name : names) {
        if (is_staging(name) || remains.contains(name)) continue;
        throw InputError(
            fmt::format("{}: is not empty: it holds {}. Remove it, or export to another folder",
                        output.string(), name));
    }
}

Staging::Staging(const fs::path& output)
    : output_(output),
      is_new_(!fs::exists(output)),
      folder_(staging_path(output, new_worker_id())) {
    for (const std::string& name : list_folder(output)) {
        if (is_staging(name)) remove_staging(output / name);
    }
    make_folders(folder_);
    DiskFile(folder_ / kContentsFile, DiskFile::Mode::create).close();
}

Staging::~Staging() {
    try {
        if (!folder_.empty()) remove_staging(folder_);
    } catch (const RunError&) {
        return;  // The next export removes what is left.
    }
    std::error_code ignored;
    if (is_new_) fs::remove(output_, ignored);  // This succeeds only if the folder is empty.
}

void Staging::publish() {
    // An export that started later takes this folder for remains, and removes this file first.
    if (!fs::exists(folder_ / kContentsFile)) fail_for_rival();
    // A rename onto a folder that is not empty fails, so only one export at a time has this name.
    const fs::path claimed = staging_path(output_, "complete");
    std::error_code error;
    fs::rename(folder_, claimed, error);
    if (error == std::errc::directory_not_empty || error == std::errc::file_exists)
        fail_for_rival();
    if (error) throw RunError(claimed.string() + ": cannot write: " + error.message());
    folder_ = claimed;
    require_free(output_);

    std::vector<std::string> names = list_folder(folder_);
    std::erase(names, kContentsFile);
    std::string contents;
    for (const std::string& name : names) contents += name + '\n';
    write_whole(folder_ / kContentsFile, contents);
    for (const std::string& name : names) fs::rename(folder_ / name, output_ / name);
    if (!fs::remove(folder_ / kContentsFile)) fail_for_rival();
    fs::remove(std::exchange(folder_, {}), error);
}

void Staging::fail_for_rival() const {
    throw RunError(output_.string() +
                   ": another export is writing to this folder; give each export its own");
}

}  // namespace raymill
