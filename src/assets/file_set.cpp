#include "assets/file_set.h"

#include "base/error.h"
#include "base/failed_download.h"
#include "base/file.h"
#include "base/text.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Finds the file that `relative` names from `folder`. An exact match is preferred to a name in
// another letter case.
std::optional<fs::path> find_ignoring_case(fs::path folder, const fs::path& relative) {
    std::error_code ignored;
    for (const fs::path& name : relative) {
        if (fs::exists(folder / name, ignored)) {
            folder /= name;
            continue;
        }
        std::optional<fs::path> match;
        for (fs::directory_iterator entry(folder, ignored), end; entry != end;
             entry.increment(ignored)) {
            const bool same =
                lowercase(entry->path().filename().string()) == lowercase(name.string());
            if (same && (!match || entry->path() < *match)) match = entry->path();
        }
        if (!match) return std::nullopt;
        folder = *match;
    }
    return folder;
}

fs::path real_path(const fs::path& path) {
    std::error_code ignored;
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

bool is_within(const fs::path& path, const fs::path& tree) {
    const fs::path relative = path.lexically_relative(tree);
    return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

std::string FileSet::read_main() { return read_and_hash(main_); }

std::string FileSet::read(const std::string& reference) {
    const std::string shown = reference.substr(0, 200);
    std::string text = reference.starts_with("file://") ? reference.substr(7) : reference;
    if (text.find("://") != std::string::npos)
        throw InputError(shown + " is a URL, and raymill fetches nothing");
    std::replace(text.begin(), text.end(), '\\', '/');
    const fs::path path = fs::path(text).lexically_normal();

    bool outside = false;
    for (const fs::path& candidate : {path, fs::path(from_latin1(path.string())), path.filename(),
                                      "textures" / path.filename()}) {
        const bool allowed = is_allowed(folder() / candidate);
        const std::optional<fs::path> found =
            allowed ? find_ignoring_case(folder(), candidate) : std::nullopt;
        if (found && is_allowed(*found))
            return in_context(shown, [&] { return read_and_hash(*found); });
        outside = outside || !allowed || found;
    }
    throw InputError(
        shown + (outside ? " lies outside the asset's folder (see --asset-root)" : " is missing"));
}

void FileSet::report_loss(const std::string& message, AssetContents& asset) const {
    if (options_.strict) throw InputError(message);
    asset.warn(message);
}

fs::path FileSet::folder() const { return main_.has_parent_path() ? main_.parent_path() : "."; }

// Where the main file is itself a link, as in a download cache, its target's folder counts too.
bool FileSet::is_allowed(const fs::path& path) const {
    const fs::path real = real_path(path);
    return is_within(real, real_path(folder())) ||
           is_within(real, real_path(main_).parent_path()) ||
           (!options_.root.empty() && is_within(real, real_path(options_.root)));
}

std::string FileSet::read_and_hash(const fs::path& path) {
    std::string bytes = read_file(path);
    hash_ = hash_bytes(bytes, hash_);
    refuse_placeholder(bytes);
    return bytes;
}

}  // namespace raymill
