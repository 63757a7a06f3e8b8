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

void Sources::make_folders_absolute() {
    for (Source& source : sources_) source.folder = std::filesystem::current_path() / source.folder;
}

std::string Sources::locate(const KeyPath& path) const {
    const Source& source = source_of(path);
    if (source.name.empty()) return sources_[0].name + ": --set " + to_string(path);
    // A parameter's paths start within the scene.
    const auto skipped = source.use == InputFile::Use::pinned ? std::ssize(source.at) : 1;
    const KeyPath within(path.begin() + skipped, path.end());
    return source.name + (within.empty() ? "" : ": " + to_string(within));
}

std::filesystem::path Sources::folder_for(const KeyPath& path) const {
    return source_of(path).folder;
}

std::vector<KeyPath> Sources::overrides_within(const KeyPath& path) const {
    std::vector<KeyPath> found;
    if (source_of(path).name.empty()) found.push_back(path);
    for (const Source& source : sources_) {
        if (source.name.empty() && starts_with(source.at, path)) found.push_back(source.at);
    }
    return found;
}

void Sources::fail(const KeyPath& path, const std::string& cause) const {
    throw InputError(locate(path) + ": " + cause);
}

const Sources::Source& Sources::source_of(const KeyPath& path) const {
    const auto found = std::find_if(sources_.rbegin(), sources_.rend(),
                                    [&](const Source& s) { return starts_with(path, s.at); });
    return found != sources_.rend() ? *found : sources_.at(0);
}

}  // namespace raymill
