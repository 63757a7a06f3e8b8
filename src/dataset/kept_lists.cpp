#include "dataset/kept_lists.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "dataset/disk.h"
#include "dataset/layout.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// A list is named after its contents, so processes that write the same file at once write the same
// bytes.
std::string list_path(const EntryList& entries) {
    return fmt::format("{}/{:016x}.{}", kListFolder, hash_bytes(entries.lines()),
                       entries.form() == EntryList::Form::json ? "jsonl" : "txt");
}

std::string contents_or_nothing(const fs::path& file) {
    try {
        return read_file(file);
    } catch (const InputError&) {
        return "";
    }
}

}  // namespace

Json describe_lists(const FileLists& lists) {
    Json described = Json::object();
    for (const auto& [name, list] : lists) {
        described[name] = {{"path", list_path(*list.entries)},
                           {"entries", list.entries->size()},
                           {"source", list.source}};
        if (!list.selector.empty()) described[name]["selector"] = list.selector;
    }
    return described;
}

void keep_lists(const fs::path& dataset, const FileLists& lists, const std::string& worker) {
    for (const auto& [name, list] : lists) {
        const fs::path file = dataset / list_path(*list.entries);
        if (contents_or_nothing(file) == list.entries->lines()) continue;
        make_folders(file.parent_path());
        write_whole(temporary_path(file, worker), list.entries->lines());
        publish(temporary_path(file, worker), file);
        sync_folder(file.parent_path());
        sync_folder(dataset);
    }
}

FileLists read_kept_lists(const fs::path& dataset) {
    Json header;
    try {
        header = parse_json(read_file(dataset / kHeaderFile));
    } catch (const InputError&) {
        return {};
    }
    FileLists lists;
    if (!header.contains("lists") || !header["lists"].is_object()) return lists;
    for (auto& [name, list] : header["lists"].get_ref<Json::object_t&>()) {
        if (!list.is_object() || !list["path"].is_string() || !list["source"].is_string()) continue;
        const auto path = list["path"].get<std::string>();
        const auto entries = std::make_shared<EntryList>(
            path.ends_with(".jsonl") ? EntryList::Form::json : EntryList::Form::paths,
            contents_or_nothing(dataset / kListFolder / fs::path(path).filename()));
        if (entries->size() > 0 && list_path(*entries) == path)
            lists[name] = {list["source"], entries,
                           list["selector"].is_string() ? list["selector"].get<std::string>() : ""};
    }
    return lists;
}

}  // namespace raymill
