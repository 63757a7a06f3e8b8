#include "job/schema/sources.h"

#include <algorithm>

#include "base/error.h"

namespace raymill {

void Sources::add_file(KeyPath at, const std::filesystem::path& file) {
    sources_.push_back({std::move(at), file.string(), file.parent_path()});
}

void Sources::add_override(KeyPath at) { sources_.push_back({std::move(at), {}, {}}); }

void Sources::add_parameter(KeyPath at, std::string where, std::filesystem::path folder,
                            InputFile::Use use) {
    sources_.push_back({std::move(at), std::move(where), std::move(folder), use});
}

void Sources::set_groups(std::map<std::string, std::string> groups) {
    groups_ = std::make_shared<std::map<std::string, std::string>>(std::move(groups));
}

std::string Sources::group_of(const std::string& object) const {
    return groups_ && groups_->contains(object) ? groups_->at(object) : "";
}

void Sources::make_folders_absolute() {
    for (Source& source : sources_) source.folder = std::filesystem::current_path() / source.folder;
}

std::string Sources::locate(const KeyPath& path) const {
    const Source& source = source_of(path);
    const KeyPath written = within_group(path).value_or(path);
    if (source.name.empty()) return sources_[0].name + ": --set " + to_string(written);
    // A parameter's paths start within the scene.
    const auto skipped = source.use == InputFile::Use::pinned ? std::ssize(source.at) : 1;
    const KeyPath within(written.begin() + skipped, written.end());
    return source.name + (within.empty() ? "" : ": " + to_string(within));
}

std::filesystem::path Sources::folder_for(const KeyPath& path) const {
    return source_of(path).folder;
}

std::vector<KeyPath> Sources::overrides_within(const KeyPath& path) const {
    std::vector<KeyPath> found;
    if (source_of(path).name.empty()) found.push_back(path);
    const KeyPath written = within_group(path).value_or(path);
    for (const Source& source : sources_) {
        if (!source.name.empty() || !starts_with(source.at, written)) continue;
        std::ranges::copy(path, found.emplace_back(source.at).begin());
    }
    return found;
}

void Sources::fail(const KeyPath& path, const std::string& cause) const {
    throw InputError(locate(path) + ": " + cause);
}

const Sources::Source& Sources::source_of(const KeyPath& path) const {
    const std::optional<KeyPath> written = within_group(path);
    const auto found = std::find_if(sources_.rbegin(), sources_.rend(), [&](const Source& each) {
        return starts_with(path, each.at) || (written && starts_with(*written, each.at));
    });
    return found != sources_.rend() ? *found : sources_.at(0);
}

std::optional<KeyPath> Sources::within_group(const KeyPath& path) const {
    if (!groups_ || path.size() < 3 || path[0] != "scene" || path[1] != "objects" ||
        !groups_->contains(path[2]))
        return std::nullopt;
    KeyPath written = path;
    written[2] = groups_->at(path[2]);
    return written;
}

}  // namespace raymill
