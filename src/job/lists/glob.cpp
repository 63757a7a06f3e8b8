#include "job/lists/glob.h"

#include <dirent.h>
#include <fnmatch.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

struct FolderEntry {
    std::string name;
    bool is_folder, is_link;
};

// readdir nearly always gives an entry's type, which saves a stat call for each file.
std::vector<FolderEntry> read_folder(const fs::path& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
    std::vector<FolderEntry> entries;
    while (listing) {
        errno = 0;
        const dirent* entry = readdir(listing.get());
        if (entry == nullptr) break;
        std::string name = entry->d_name;
        if (name == "." || name == "..") continue;
        std::error_code ignored;
        const bool is_known = entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK;
        const bool is_folder =
            is_known ? entry->d_type == DT_DIR : fs::is_directory(folder / name, ignored);
        const bool is_link = !is_known && is_folder && fs::is_symlink(folder / name, ignored);
        entries.push_back({std::move(name), is_folder, is_link});
    }
    if (errno != 0) throw InputError(folder.string() + ": " + describe_errno(errno));
    return entries;
}

}  // namespace

Glob::Glob(const fs::path& root, const std::string& pattern) : folder_(root.empty() ? "." : root) {
    for (const fs::path& part : fs::path(pattern)) parts_.push_back(part);
    while (parts_.size() > 1 && parts_[0].find_first_of("*?[") == std::string::npos) {
        folder_ /= parts_[0];
        parts_.erase(parts_.begin());
    }
}

Glob::Matches Glob::find() const {
    Matches found;
    search("", 0, found);
    for (std::vector<std::string>* paths :
         {&found.files, &found.folders, &found.in_other_case, &found.links}) {
        std::sort(paths->begin(), paths->end());
        paths->erase(std::unique(paths->begin(), paths->end()), paths->end());
    }
    return found;
}

void Glob::search(const std::string& below, std::size_t part, Matches& found) const {
    for (const FolderEntry& entry : read_folder(folder_ / below)) {
        // A `**` may match zero folders, so the components after it are tried in this folder too.
        for (std::size_t i = part; i < parts_.size(); ++i) {
            const bool any_depth = parts_[i] == "**";
            const bool is_last = i + 1 == parts_.size();
            const auto matches = [&](int flags) {
                return fnmatch(parts_[i].c_str(), entry.name.c_str(), FNM_PERIOD | flags) == 0;
            };
            const bool is_before_last_slash = i + 2 == parts_.size() && parts_.back().empty();
            if (entry.is_folder && (is_last || is_before_last_slash) && matches(0))
                found.folders.push_back(below + entry.name);
            if (!entry.is_folder) {
                if (is_last && matches(0)) {
                    found.files.push_back(below + entry.name);
                } else if (is_last && matches(FNM_CASEFOLD)) {
                    found.in_other_case.push_back(below + entry.name);
                }
            } else if ((any_depth || !is_last) && matches(0)) {
                if (any_depth && entry.is_link) {
                    found.links.push_back(below + entry.name);
                } else {
                    search(below + entry.name + '/', any_depth ? i : i + 1, found);
                }
            }
            if (!any_depth) break;
        }
    }
}

}  // namespace raymill
