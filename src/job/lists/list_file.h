// The lists that users write: a path a line, or a JSON value a line.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include "job/lists/entry_list.h"

namespace raymill {

// Gives entries that differ only in ways that do not matter to the caller the same number.
using EntrySignature = std::function<std::uint64_t(const nlohmann::json&)>;

struct ParsedList {
    EntryList entries;
    std::vector<std::size_t> examples;  // the first entry of each signature
};

// `bytes` are as read_text_file gives them, and may have CRLF, blank lines and comments. With a
// `root`, the lines are paths, and one that leads below it is taken from there on. Both throw an
// InputError that gives the line.
ParsedList parse_path_list(std::string_view bytes,
                           const std::optional<std::filesystem::path>& root);
ParsedList parse_json_list(std::string_view bytes, const EntrySignature& signature);

}  // namespace raymill
