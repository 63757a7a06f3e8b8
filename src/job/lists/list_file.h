// Parses the list files that users write, which have one path or one JSON value per line.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "job/lists/entry_list.h"

namespace raymill {

// Maps an entry to a number. Entries that the caller treats as equivalent get the same number.
using EntrySignature = std::function<std::uint64_t(const nlohmann::json&)>;

struct ParsedList {
    EntryList entries;
    std::vector<std::size_t> examples;  // the first entry of each signature
};

// `bytes` comes from read_text_file, and may have CRLF, blank lines and comments. If `root` is
// given, the lines are file paths, and a path below `root` is made relative to it. Both functions
// throw an InputError that gives the line number.
ParsedList parse_path_list(std::string_view bytes,
                           const std::optional<std::filesystem::path>& root);
ParsedList parse_json_list(std::string_view bytes, const EntrySignature& signature);

}  // namespace raymill
