#include "job/sources.h"

#include <algorithm>

#include "base/error.h"

namespace raymill {

void Sources::add_file(KeyPath at, const std::filesystem::path& file) {
    sources_.push_back({std::move(at), file});
}

void Sources::add_override(KeyPath at) { sources_.push_back({std::move(at), {}}); }

std::string Sources::locate(const KeyPath& path) const {
    const Source& source = source_of(path);
    if (source.file.empty()) return sources_[0].file.string() + ": --set " + to_string(path);
    const KeyPath within(path.begin() + std::ssize(source.at), path.end());
    return source.file.string() + (within.empty() ? "" : ": " + to_string(within));
}

std::filesystem::path Sources::folder_for(const KeyPath& path) const {
    return source_of(path).file.parent_path();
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
