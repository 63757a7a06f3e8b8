#include "job/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/error.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

void search(const fs::path& base, const fs::path& below, std::span<const fs::path> parts,
            std::set<std::string>& found) {
    const bool any_depth = parts[0] == "**";
    const std::span<const fs::path> rest = parts.subspan(1);
    if (any_depth && !rest.empty()) search(base, below, rest, found);
    std::error_code error;
    for (fs::directory_iterator entry(base / below, error), end; entry != end;
         entry.increment(error)) {
        const fs::path name = entry->path().filename();
        if (fnmatch(parts[0].c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
        std::error_code ignored;
        if (!entry->is_directory(ignored)) {
            if (rest.empty()) found.insert(below / name);
        } else if (any_depth ? !entry->is_symlink(ignored) : !rest.empty()) {
            search(base, below / name, any_depth ? parts : rest, found);
        }
    }
    if (error) throw InputError((base / below).string() + ": " + error.message());
}

}  // namespace

GlobMatches glob(const fs::path& root, const std::string& pattern) {
    const fs::path whole = pattern;
    const std::vector<fs::path> parts(whole.begin(), whole.end());
    GlobMatches matches{root.empty() ? "." : root, {}};
    std::size_t fixed = 0;
    for (; fixed + 1 < parts.size() &&
           parts[fixed].string().find_first_of("*?[") == std::string::npos;
         ++fixed) {
        matches.folder /= parts[fixed];
    }
    std::set<std::string> found;
    search(matches.folder, {}, std::span(parts).subspan(fixed), found);
    matches.files.assign(found.begin(), found.end());
    return matches;
}

}  // namespace raymill
