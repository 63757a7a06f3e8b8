#include "job/lists/listed_paths.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr std::array<std::array<std::string_view, 2>, 3> kQuotes = {
    {{"\"", "\""}, {"'", "'"}, {"“", "”"}}};

std::string_view without_quotes(std::string_view path) {
    for (const auto& [open, close] : kQuotes) {
        if (path.size() > open.size() + close.size() && path.starts_with(open) &&
            path.ends_with(close))
            return path.substr(open.size(), path.size() - open.size() - close.size());
    }
    return path;
}

// A folder that exists but cannot be listed may hold any name.
bool may_hold_odd_names(const fs::path& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
        const std::string name = entry->path().filename().string();
        const auto opens = [&](const auto& quotes) { return name.starts_with(quotes[0]); };
        if (name.find('\\') != std::string::npos || std::ranges::any_of(kQuotes, opens))
            return true;
    }
    return error && error != std::errc::no_such_file_or_directory;
}

}  // namespace

ListedPaths::ListedPaths(const fs::path& root, std::vector<std::string> extensions)
    : root_((fs::absolute(root / ".").lexically_normal() / "").string()),
      extensions_(std::move(extensions)) {}

std::string_view ListedPaths::below_root(std::string_view path) const {
    if (path.starts_with(root_)) path.remove_prefix(root_.size());
    while (path.starts_with("./")) path.remove_prefix(2);
    return path;
}

std::string_view ListedPaths::respell(std::string_view path, std::string& buffer) const {
    const std::string_view bare = without_quotes(path);
    std::size_t backslash = bare.find('\\');
    const bool is_quoted = bare.size() < path.size();
    if (!is_quoted && backslash == std::string_view::npos) return path;
    if (exists_as_written(path, is_quoted ? 0 : backslash)) return path;
    if (backslash == std::string_view::npos) return bare;
    if (is_quoted && exists_as_written(bare, backslash)) return bare;
    buffer.clear();
    std::size_t start = 0;
    for (; backslash != std::string_view::npos; backslash = bare.find('\\', start)) {
        buffer += bare.substr(start, backslash - start);
        start = backslash + 1;
        // A shell escapes a space with a backslash, and a program's output may double each one.
        if (!bare.substr(start).starts_with(' ') && !buffer.ends_with('/')) buffer += '/';
    }
    return buffer += bare.substr(start);
}

std::string ListedPaths::entry(std::string_view path) const {
    std::string buffer;
    return std::string(below_root(respell(path, buffer)));
}

bool ListedPaths::exists(std::string_view path) const {
    std::error_code ignored;
    return fs::exists(fs::path(root_) / path, ignored);
}

bool ListedPaths::has_extension(std::string_view path) const {
    return std::ranges::count(extensions_, extension_of(without_quotes(path))) > 0;
}

bool ListedPaths::is_heading(std::string_view text) const {
    return text.find_first_of("./\\") == std::string_view::npos && !exists(entry(text));
}

// One look at a folder saves a stat call for each of a million paths, which would take minutes on a
// cluster's file system.
bool ListedPaths::exists_as_written(std::string_view path, std::size_t first_odd_character) const {
    const std::string_view folder = path.substr(0, path.rfind('/', first_odd_character) + 1);
    const std::lock_guard lock(mutex_);
    auto known = has_odd_names_.find(folder);
    if (known == has_odd_names_.end())
        known = has_odd_names_.emplace(folder, may_hold_odd_names(fs::path(root_) / folder)).first;
    return known->second && exists(path);
}

std::string extension_of(std::string_view path) {
    const std::size_t dot = path.find_last_of("./");
    return dot == std::string_view::npos || path[dot] == '/' ? "" : lowercase(path.substr(dot));
}

}  // namespace raymill
