#include "assets/file_set.h"

#include "base/error.h"
#include "base/failed_download.h"
#include "base/file.h"
#include "base/text.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Lists where a file may be if its reference leads nowhere, relative to the main file's folder.
std::vector<fs::path> likely_places(const fs::path& reference, const fs::path& main) {
    const fs::path name = reference.filename();
    std::vector<fs::path> places = {name, "textures" / name};
    const fs::path last_folder = reference.parent_path().filename();
    if (!last_folder.empty() && last_folder != "..") places.push_back(last_folder / name);
    places.push_back(main.filename().replace_extension(".fbm") / name);
    // Google Scanned Objects has ../materials/textures, and ShapeNet has ../images.
    for (const char* folder : {"materials/textures", "texture", "images", "maps", "materials",
                               "../materials/textures", "../textures", "../images"})
        places.push_back(folder / name);
    return places;
}

std::map<std::string, std::string> list_by_lowercase_name(const fs::path& folder) {
    std::map<std::string, std::string> names;
    std::error_code ignored;
    for (fs::directory_iterator entry(folder, ignored), end; entry != end;
         entry.increment(ignored)) {
        const std::string name = entry->path().filename();
        std::string& first = names.try_emplace(lowercase(name), name).first->second;
        first = std::min(first, name);
    }
    return names;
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
    const fs::path path = locate(reference);
    return in_context(reference.substr(0, 200), [&] { return read_and_hash(path); });
}

bool FileSet::are_one_file(const std::string& first, const std::string& second) {
    std::error_code ignored;
    return fs::equivalent(locate(first), locate(second), ignored);
}

fs::path FileSet::locate(const std::string& reference) {
    const std::string shown = reference.substr(0, 200);
    std::string text = reference.starts_with("file://") ? reference.substr(7) : reference;
    if (text.find("://") != std::string::npos)
        throw InputError(shown + " is a URL, and raymill fetches nothing");
    std::replace(text.begin(), text.end(), '\\', '/');
    // Nothing lies above the root, so the exporter meant the parent of the mesh's folder.
    if (text.starts_with("/../")) text.erase(0, 1);
    const fs::path path = fs::path(text).lexically_normal();

    std::vector<fs::path> candidates = likely_places(path, main_);
    candidates.insert(candidates.begin(), {path, fs::path(from_latin1(path.string()))});
    // No --asset-root would bring back a file on the author's own disk.
    std::error_code ignored;
    const bool is_elsewhere = path.is_absolute() && !fs::exists(path, ignored);
    std::string fault =
        is_elsewhere || is_allowed(folder() / path) ? "" : " lies outside the asset's folder";
    for (const fs::path& candidate : candidates) {
        const bool allowed = is_allowed(folder() / candidate);
        const std::optional<fs::path> found =
            allowed ? find_ignoring_case(candidate) : std::nullopt;
        if (found && is_allowed(*found)) return *found;
        if (!fault.empty() || !(found || fs::exists(folder() / candidate, ignored))) continue;
        fault = " lies outside the asset's folder";
        if (!allowed && candidate.has_parent_path())
            fault += ", in " + candidate.parent_path().string();
    }
    throw InputError(shown + (fault.empty() ? " is missing" : fault + " (see --asset-root)"));
}

// An exact match is preferred to a name in another letter case.
std::optional<fs::path> FileSet::find_ignoring_case(const fs::path& relative) {
    fs::path path = folder();
    std::error_code ignored;
    for (const fs::path& name : relative) {
        if (fs::exists(path / name, ignored)) {
            path /= name;
            continue;
        }
        const auto [listing, is_new] = listings_.try_emplace(path);
        if (is_new) listing->second = list_by_lowercase_name(path);
        const auto match = listing->second.find(lowercase(name.string()));
        if (match == listing->second.end()) return std::nullopt;
        path /= match->second;
    }
    return path;
}

void FileSet::report_loss(const std::string& message, AssetContents& asset) const {
    if (options_.strict) throw InputError(message);
    asset.warn(message);
}

fs::path FileSet::folder() const { return main_.has_parent_path() ? main_.parent_path() : "."; }

// Where the main file is itself a link, as in a download cache, its target's folder counts too.
bool FileSet::is_allowed(const fs::path& path) const {
    const fs::path real = real_path(path);
    const auto is_below = [&](const fs::path& tree) {
        return !tree.empty() && is_within(real, real_path(tree));
    };
    return is_below(folder()) || is_below(real_path(main_).parent_path()) ||
           is_below(options_.root) || is_below(options_.job_folder);
}

std::string FileSet::read_and_hash(const fs::path& path) {
    std::string bytes = read_file(path);
    hash_ = hash_bytes(bytes, hash_);
    refuse_placeholder(bytes);
    return bytes;
}

}  // namespace raymill
