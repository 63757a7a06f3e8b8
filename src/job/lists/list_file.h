// Parses the list files that users write, which have one path or one JSON value per line.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "job/lists/entry_list.h"
#include "job/lists/listed_paths.h"

namespace raymill {

// Maps an entry to a number. Entries that the caller treats as equivalent get the same number.
using EntrySignature = std::function<std::uint64_t(const nlohmann::json&)>;

struct ParsedList {
    EntryList entries;
    std::vector<std::size_t> examples;  // the first entry of each signature
    // A note says what was left out, and a warning what may be a mistake. Neither names the list.
    std::vector<std::string> notes{}, warnings{};
};

struct ListLine {
    std::string_view text;
    std::size_t number;
};

// `bytes` comes from read_text_file, and may have CRLF, blank lines and comments. If `root` is
// given, the lines are the paths of files that usually have one of the `extensions`. These
// functions throw an InputError that gives the line number.
ParsedList parse_path_list(std::string_view bytes, const std::optional<std::filesystem::path>& root,
                           const std::vector<std::string>& extensions = {});

// `mend`, if given, may change each entry that has a backslash.
ParsedList parse_json_list(std::string_view bytes, const EntrySignature& signature,
                           const std::function<void(nlohmann::json&)>& mend = {});

// Makes the entries of a column of paths. `text` is the whole file that the cells come from.
ParsedList path_entries(std::span<const ListLine> cells, const ListedPaths& paths,
                        std::string_view text);

// Returns the entries as release 0.2 read them: every line is a path, exactly as it is written.
EntryList verbatim_path_list(std::string_view bytes, const ListedPaths& paths);

bool is_utf8(std::string_view text);

// Ends each message about text that is not UTF-8.
constexpr const char* kEncodingAdvice =
    "The list may be in Windows-1252, which Excel and Notepad call ANSI; save it as UTF-8";

}  // namespace raymill
