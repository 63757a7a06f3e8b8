#include "job/lists/read_entries.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "job/format/text_file.h"
#include "job/lists/glob.h"
#include "job/lists/list_file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kMaxListBytes = std::uint64_t{2} << 30;

// Returns a hash of a value's keys, types and categories.
std::uint64_t signature_of(const Json& value, bool is_category, std::uint64_t seed) {
    if (value.is_string())
        return is_category ? hash_bytes(value.get_ref<const std::string&>(), seed) : seed + 1;
    if (!value.is_object()) return seed + 2 + static_cast<std::uint64_t>(value.type());
    for (const auto& [key, part] : value.get_ref<const Json::object_t&>())
        seed = signature_of(part, key == "category", hash_bytes(key, seed));
    return seed;
}

ParsedList parse_entries(std::string_view lines, const EntryTarget& target) {
    return parse_json_list(
        lines, [&](const Json& value) { return signature_of(value, target.is_category, 0); });
}

ParsedList find_files(const JobNode& node, const Glob& glob, const EntryTarget& target) {
    const std::vector<std::string>& extensions = target.extensions;
    if (extensions.empty()) node.fail("gives files, but the parameter's value is not a file");
    std::string lines;
    for (const std::string& file : in_context(node.where(), [&] { return glob.find(); })) {
        const std::string extension =
            lowercase(file.substr(std::min(file.rfind('.'), file.size())));
        if (std::count(extensions.begin(), extensions.end(), extension) > 0)
            EntryList::append_path(lines, file);
    }
    if (lines.empty()) {
        const std::string pattern = node.text();
        std::error_code ignored;
        const char* hint = fs::is_directory(node.folder() / pattern, ignored)
                               ? "; for all that a folder holds, add /**"
                           : pattern.find('{') != std::string::npos
                               ? "; a pattern takes *, **, ? and [...], but no braces"
                               : "";
        node.fail(fmt::format("matches no {} or {} file in {}{}",
                              fmt::join(extensions.begin(), extensions.end() - 1, ", "),
                              extensions.back(), glob.folder().string(), hint));
    }
    return {{EntryList::Form::paths, std::move(lines)}, {0}};
}

ParsedList read_list_file(const JobNode& node, const fs::path& root, const EntryTarget& target) {
    const InputFile file = node.file();
    return in_context(file.where, [&] {
        const std::string extension = lowercase_extension(file.path);
        if (extension == ".json")
            throw InputError(
                "a list is a .jsonl with one entry per line, or text with one path per line");
        const std::string bytes = read_text_file(file.path, kMaxListBytes);
        if (extension == ".jsonl") return parse_entries(bytes, target);
        return parse_path_list(bytes,
                               target.extensions.empty() ? std::nullopt : std::optional(root));
    });
}

std::vector<std::size_t> examples_of(const EntryList& entries, const EntryTarget& target) {
    if (entries.form() == EntryList::Form::json)
        return parse_entries(entries.lines(), target).examples;
    std::vector<std::size_t> examples(target.is_category ? entries.size() : 1);
    std::iota(examples.begin(), examples.end(), 0);
    return examples;
}

Entries inline_entries(const JobNode& node) {
    std::string lines;
    for (const Json& value : node.json()) EntryList::append_json(lines, value);
    std::vector<std::size_t> all(node.json().size());
    std::iota(all.begin(), all.end(), 0);
    return {{"", std::make_shared<EntryList>(EntryList::Form::json, std::move(lines))},
            node.folder(),
            all};
}

}  // namespace

Entries read_entries(const JobNode& node, const EntryTarget& target, const FileList* kept) {
    if (node.json().is_array()) return inline_entries(node);
    node.exclude("files", "root");
    const bool is_glob = node.has("files");
    const JobNode source = node[is_glob ? "files" : "list"];
    const fs::path path = source.folder() / source.text();
    const Glob glob(source.folder(), source.text());

    Entries entries;
    entries.list.source = fs::absolute(path).lexically_normal();
    entries.folder = is_glob ? glob.folder() : path.parent_path();
    if (node.has("root")) {
        entries.folder = node["root"].folder() / node["root"].text();
        std::error_code ignored;
        if (!fs::is_directory(entries.folder, ignored))
            node["root"].fail(entries.folder.string() + ": is not a folder");
    }
    if (kept != nullptr && (kept->source.empty() || kept->source == entries.list.source)) {
        entries.list.entries = kept->entries;
        entries.list.was_kept = true;
        entries.examples = examples_of(*kept->entries, target);
        return entries;
    }
    ParsedList parsed =
        is_glob ? find_files(source, glob, target) : read_list_file(source, entries.folder, target);
    entries.list.entries = std::make_shared<EntryList>(std::move(parsed.entries));
    entries.examples =
        target.is_category ? examples_of(*entries.list.entries, target) : parsed.examples;
    return entries;
}

}  // namespace raymill
