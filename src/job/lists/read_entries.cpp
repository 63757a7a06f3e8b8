#include "job/lists/read_entries.h"

#include <fmt/format.h>

#include <numeric>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "job/format/text_file.h"
#include "job/lists/find_files.h"
#include "job/lists/table.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr std::uint64_t kMaxListBytes = std::uint64_t{2} << 30;
constexpr std::size_t kMostFilesTried = 32;

// Returns a hash of a value's keys, types and categories.
std::uint64_t signature_of(const Json& value, bool is_category, std::uint64_t seed) {
    if (value.is_string())
        return is_category ? hash_bytes(value.get_ref<const std::string&>(), seed) : seed + 1;
    if (!value.is_object()) return seed + 2 + static_cast<std::uint64_t>(value.type());
    for (const auto& [key, part] : value.get_ref<const Json::object_t&>())
        seed = signature_of(part, key == "category", hash_bytes(key, seed));
    return seed;
}

EntrySignature signature_for(const EntryTarget& target) {
    return [&target](const Json& value) { return signature_of(value, target.is_category, 0); };
}

// Returns the path in an entry, or null if it has none.
Json* path_in(Json& entry, const EntryTarget& target) {
    Json& value = entry.contains(target.file_key) ? entry[target.file_key] : entry;
    return value.is_string() && !target.extensions.empty() ? &value : nullptr;
}

// A list that names no file at all would otherwise pass `plan`, and then fail every frame. It is
// only warned of, since a job may be planned where its assets are not mounted.
void check_some_file_exists(ParsedList& list, const EntryTarget& target, const ListedPaths& paths,
                            const fs::path& root) {
    const std::size_t tries = std::min(list.entries.size(), kMostFilesTried);
    std::string first;
    for (std::size_t i = 0; i < tries; ++i) {
        Json entry = list.entries.value(i * list.entries.size() / tries);
        const Json* path = path_in(entry, target);
        if (path == nullptr) continue;
        if (paths.exists(path->get<std::string>())) return;
        if (first.empty()) first = path->get<std::string>();
    }
    if (first.empty()) return;
    if (first.find(":/") == 1)
        throw InputError(fmt::format(
            R"({} starts with a Windows drive; write the paths relative to a folder, and name that folder with "root")",
            brief(first)));
    const bool may_be_row = first.find_first_of(",;\t") != std::string::npos;
    list.warnings.push_back(fmt::format(
        R"(no listed file that was tried exists, such as {}. The paths are relative to {}; name another folder with "root"{})",
        brief(first), fs::absolute(root / ".").lexically_normal().string(),
        may_be_row ? R"(. If the list is a table, name its column of paths with "column")" : ""));
}

// A spreadsheet may end in a row such as "Total". It stays an entry, as any other bad path does.
void warn_of_footer(ParsedList& list, const EntryTarget& target, const ListedPaths& paths) {
    Json entry = list.entries.value(list.entries.size() - 1);
    const Json* path = path_in(entry, target);
    if (path != nullptr && paths.is_heading(path->get<std::string>()))
        list.warnings.push_back(fmt::format(
            "the last entry, {}, names no file, so its frames will fail; remove it", brief(*path)));
}

ParsedList parse_list_file(std::string_view bytes, const std::string& extension,
                           const TableRequest& request, const fs::path& root) {
    const EntryTarget& target = request.target;
    if (extension == ".jsonl" || extension == ".ndjson") {
        if (!request.column.empty())
            throw InputError(R"("column" is for a table, and this list has a JSON entry per line)");
        return parse_json_list(bytes, request.signature, [&](Json& entry) {
            Json* path = path_in(entry, target);
            if (path == nullptr) return;
            const auto written = path->get<std::string>();
            std::string buffer;
            if (request.paths.respell(written, buffer) != written)
                *path = request.paths.entry(written);
        });
    }
    const bool is_declared = extension == ".csv" || extension == ".tsv" || !request.column.empty();
    if (std::optional<ParsedList> table = parse_table(bytes, request, is_declared))
        return std::move(*table);
    return parse_path_list(bytes, target.extensions.empty() ? std::nullopt : std::optional(root),
                           target.extensions);
}

// `moved` is the list that a dataset has kept from another path, or null.
ParsedList read_list_file(const InputFile& file, const fs::path& root, const EntryTarget& target,
                          const std::string& column, const EntryList* moved) {
    const std::string extension = lowercase_extension(file.path);
    if (extension == ".json")
        throw InputError(
            "a list is a .jsonl with one entry per line, a .csv or .tsv table, or text with one "
            "path per line");
    const std::string bytes = read_text_file(file.path, kMaxListBytes);
    const ListedPaths paths(root, target.extensions);
    // A dataset that an earlier release started may have kept a header or quotes among its entries.
    if (moved != nullptr && moved->form() == EntryList::Form::paths &&
        verbatim_path_list(bytes, paths).lines() == moved->lines())
        return {*moved, {0}};
    ParsedList list =
        parse_list_file(bytes, extension, {target, paths, column, signature_for(target)}, root);
    check_some_file_exists(list, target, paths, root);
    warn_of_footer(list, target, paths);
    return list;
}

std::vector<std::size_t> examples_of(const EntryList& entries, const EntryTarget& target) {
    if (entries.form() == EntryList::Form::json)
        return parse_json_list(entries.lines(), signature_for(target)).examples;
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

fs::path root_of(const JobNode& node) {
    fs::path root = node.file_path();
    std::error_code ignored;
    if (!fs::is_directory(root, ignored)) node.fail(root.string() + ": is not a folder");
    return root;
}

}  // namespace

Entries read_entries(const JobNode& node, const EntryTarget& target, const FileList* kept) {
    if (node.json().is_array()) return inline_entries(node);
    for (const char* key : {"root", "column"}) node.exclude("files", key);
    node.exclude("list", "all_formats");
    const bool is_glob = node.has("files");
    const JobNode source = node[is_glob ? "files" : "list"];
    const fs::path path = is_glob ? source.folder() / source.text() : source.file_path();
    const Glob glob(source.folder(), source.text());

    Entries entries;
    FileList& list = entries.list;
    list.source = fs::absolute(path).lexically_normal();
    list.is_pattern = is_glob;
    if (node.has("column")) list.selector = node["column"].text();
    if (takes_all_formats(node)) list.selector = "all_formats";
    entries.folder = is_glob ? glob.folder() : path.parent_path();
    if (node.has("root")) entries.folder = root_of(node["root"]);
    if (kept != nullptr && (kept->source.empty() ||
                            (kept->source == list.source && kept->selector == list.selector))) {
        list.entries = kept->entries;
        list.was_kept = true;
        entries.examples = examples_of(*kept->entries, target);
        return entries;
    }
    const auto read_list = [&] {
        const InputFile file = source.file();
        const bool has_moved = kept != nullptr && kept->selector == list.selector;
        return in_context(file.where, [&] {
            return read_list_file(file, entries.folder, target, list.selector,
                                  has_moved ? kept->entries.get() : nullptr);
        });
    };
    ParsedList parsed = is_glob ? find_files(node, glob, target) : read_list();
    for (const std::string& note : parsed.notes)
        list.notices.push_back(path.string() + ": " + note);
    for (const std::string& warning : parsed.warnings)
        list.notices.push_back("warning: " + path.string() + ": " + warning);
    list.entries = std::make_shared<EntryList>(std::move(parsed.entries));
    entries.examples = target.is_category ? examples_of(*list.entries, target) : parsed.examples;
    return entries;
}

}  // namespace raymill
