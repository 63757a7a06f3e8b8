#include "job/lists/list_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"

namespace raymill {
namespace {

constexpr std::size_t kLinesPerTask = 8192;

// A line with no more brackets than this cannot be nested too deep.
constexpr std::ptrdiff_t kFewBrackets = 32;

struct ListLine {
    std::string_view text;
    std::size_t number;
};

// A path may start with "//" or "/*", so in a list of paths these open a comment only if a blank
// follows.
bool opens_with(std::string_view text, std::string_view mark, EntryList::Form form) {
    return text.starts_with(mark) &&
           (form == EntryList::Form::json || trim(text.substr(mark.size(), 1)).empty());
}

// Returns the lines that hold entries, as views into `rest`.
std::vector<ListLine> entry_lines(std::string_view rest, EntryList::Form form) {
    std::vector<ListLine> lines;
    std::size_t open_comment = 0;  // The line on which an unclosed comment began, or 0.
    for (std::size_t number = 1; !rest.empty(); ++number) {
        // Lists that were joined with cat have a byte-order mark at the start of each part.
        std::string_view text = trim(without_byte_order_mark(take_line(rest)));
        if (text.find('\0') != std::string_view::npos)
            throw InputError(
                fmt::format("line {}: has a NUL byte, so this is not a text file", number));
        while (open_comment != 0 || opens_with(text, "/*", form)) {
            const std::size_t end = text.find("*/", open_comment != 0 ? 0 : 2);
            if (end == std::string_view::npos) {
                if (open_comment == 0) open_comment = number;
                text = {};
                break;
            }
            open_comment = 0;
            text = trim(text.substr(end + 2));
        }
        if (!text.empty() && !text.starts_with('#') && !opens_with(text, "//", form))
            lines.push_back({text, number});
    }
    if (open_comment != 0)
        throw InputError(fmt::format("line {}: the comment has no closing */", open_comment));
    if (lines.empty()) throw InputError("has no entries");
    return lines;
}

std::ptrdiff_t count_keys(const Json& value) {
    if (!value.is_structured()) return 0;
    std::ptrdiff_t count = value.is_object() ? std::ssize(value) : 0;
    for (const Json& part : value) count += count_keys(part);
    return count;
}

// The number of colons is an upper bound on the number of keys written in `text`.
std::ptrdiff_t count_colons(std::string_view text) {
    return std::count(text.begin(), text.end(), ':');
}

// parse_json reads its text twice, so it runs only on lines that may be malformed, be nested too
// deep or repeat a key.
Json parse_line(const ListLine& line) {
    const auto is_bracket = [](char c) { return c == '[' || c == '{'; };
    if (std::count_if(line.text.begin(), line.text.end(), is_bracket) <= kFewBrackets) {
        Json value = Json::parse(line.text, nullptr, false, true);
        if (!value.is_discarded() && count_keys(value) == count_colons(line.text)) return value;
    }
    try {
        return parse_json(line.text);
    } catch (const InputError& error) {
        const std::string_view cause = error.what();  // "line 1, column ..."
        throw InputError(fmt::format("line {}{}", line.number, cause.substr(cause.find(','))));
    }
}

}  // namespace

ParsedList parse_path_list(std::string_view bytes,
                           const std::optional<std::filesystem::path>& root) {
    const std::string prefix =
        root ? (std::filesystem::absolute(*root / ".").lexically_normal() / "").string() : "";
    std::string lines;
    for (const ListLine& line : entry_lines(bytes, EntryList::Form::paths)) {
        std::string_view path = line.text;
        if (path.starts_with(prefix)) path.remove_prefix(prefix.size());
        while (root && path.starts_with("./")) path.remove_prefix(2);
        EntryList::append_path(lines, path);
    }
    return {{EntryList::Form::paths, std::move(lines)}, {0}};
}

ParsedList parse_json_list(std::string_view bytes, const EntrySignature& signature) {
    struct Part {
        std::string lines;
        std::map<std::uint64_t, std::size_t> firsts;
    };
    const std::vector<ListLine> lines = entry_lines(bytes, EntryList::Form::json);
    std::vector<Part> parts((lines.size() + kLinesPerTask - 1) / kLinesPerTask);
    parallel_for(parts.size(), [&](std::size_t task) {
        for (std::size_t i = task * kLinesPerTask;
             i < std::min((task + 1) * kLinesPerTask, lines.size()); ++i) {
            Json value = parse_line(lines[i]);
            parts[task].firsts.try_emplace(signature(value), i);
            EntryList::append_json(parts[task].lines, std::move(value));
        }
    });

    Part whole;
    whole.lines.reserve(bytes.size() + 1);
    for (Part& part : parts) {
        whole.lines += std::exchange(part.lines, {});
        whole.firsts.merge(part.firsts);
    }
    std::vector<std::size_t> examples;
    examples.reserve(whole.firsts.size());
    for (const auto& entry : whole.firsts) examples.push_back(entry.second);
    std::sort(examples.begin(), examples.end());
    return {{EntryList::Form::json, std::move(whole.lines)}, examples};
}

}  // namespace raymill
