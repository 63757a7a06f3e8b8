#include "job/lists/list_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <locale>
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

// Each line that is not UTF-8 costs a stat call, so only this many are looked into.
constexpr std::size_t kMostEncodingChecks = 1000;

// A path may start with "//" or "/*", so in a list of paths these open a comment only if a blank
// follows.
bool opens_with(std::string_view text, std::string_view mark, EntryList::Form form) {
    return text.starts_with(mark) &&
           (form == EntryList::Form::json || trim(text.substr(mark.size(), 1)).empty());
}

// Returns the lines that hold entries, as views into `rest`.
std::vector<ListLine> entry_lines(std::string_view rest, EntryList::Form form) {
    const bool has_nul = rest.find('\0') != std::string_view::npos;
    std::vector<ListLine> lines;
    std::size_t open_comment = 0;  // The line on which an unclosed comment began, or 0.
    for (std::size_t number = 1; !rest.empty(); ++number) {
        // Lists that were joined with cat have a byte-order mark at the start of each part.
        std::string_view text = trim(without_byte_order_mark(take_line(rest)));
        if (has_nul && text.find('\0') != std::string_view::npos)
            throw InputError(fmt::format(
                "line {}: has a NUL byte, so this is not a text file; save it as text or CSV",
                number));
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

// A file's name may be any bytes, so a list that is not UTF-8 is refused only if none of those
// lines names a file.
void check_encoding(std::span<const ListLine> lines, const ListedPaths& paths, ParsedList& list) {
    const ListLine* first_missing = nullptr;
    std::size_t checked = 0;
    bool any_exists = false;
    for (const ListLine& line : lines) {
        if (is_utf8(line.text)) continue;
        const bool exists = paths.exists(paths.entry(line.text));
        any_exists = any_exists || exists;
        if (!exists && first_missing == nullptr) first_missing = &line;
        if (++checked == kMostEncodingChecks) break;
    }
    if (first_missing == nullptr) return;
    const std::string message =
        fmt::format("line {}: {} is not UTF-8, and no file has that name. {}",
                    first_missing->number, excerpt(first_missing->text), kEncodingAdvice);
    if (!any_exists) throw InputError(message);
    list.warnings.push_back(message);
}

// Returns the number of lines that a header takes. A header is a word that names no file, above a
// path. PowerShell underlines it with dashes.
std::size_t header_lines(std::span<const ListLine> lines, const ListedPaths& paths) {
    const bool is_underlined =
        lines.size() > 1 && lines[1].text.find_first_not_of('-') == std::string_view::npos;
    const std::size_t count = is_underlined ? 2 : 1;
    const bool is_header = lines.size() > count && paths.is_heading(lines[0].text) &&
                           paths.has_extension(lines[count].text);
    return is_header ? count : 0;
}

ParsedList name_entries(std::span<const ListLine> lines) {
    std::string names;
    for (const ListLine& line : lines) EntryList::append_path(names, line.text);
    ParsedList list{{EntryList::Form::paths, std::move(names)}, {0}};
    const auto odd = std::ranges::find_if_not(lines, is_utf8, &ListLine::text);
    if (odd != lines.end())
        list.warnings.push_back(fmt::format("line {}: {} is not UTF-8. {}", odd->number,
                                            excerpt(odd->text), kEncodingAdvice));
    return list;
}

}  // namespace

bool is_utf8(std::string_view text) {
    // Most lists are all ASCII, which is quickest to pass over in words.
    for (std::uint64_t word = 0; text.size() >= sizeof(word); text.remove_prefix(sizeof(word))) {
        std::memcpy(&word, text.data(), sizeof(word));
        if ((word & 0x8080808080808080) != 0) break;
    }
    static const auto& decoder =
        std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
    std::mbstate_t state{};
    const auto* start = reinterpret_cast<const char8_t*>(text.data());
    return decoder.length(state, start, start + text.size(), text.size()) == std::ssize(text);
}

ParsedList path_entries(std::span<const ListLine> cells, const ListedPaths& paths,
                        std::string_view text) {
    const bool has_backslash = text.find('\\') != std::string_view::npos;
    std::string lines, buffer;
    lines.reserve(text.size() + 1);
    for (const ListLine& cell : cells) {
        // Nearly every path ends in a letter, and so cannot be in quotes.
        const bool is_plain = !has_backslash && cell.text.back() >= 'A' && cell.text.back() <= 'z';
        EntryList::append_path(
            lines, paths.below_root(is_plain ? cell.text : paths.respell(cell.text, buffer)));
    }
    if (lines.size() < lines.capacity() / 2) lines.shrink_to_fit();
    ParsedList list{{EntryList::Form::paths, std::move(lines)}, {0}};
    if (!is_utf8(text)) check_encoding(cells, paths, list);
    return list;
}

ParsedList parse_path_list(std::string_view bytes, const std::optional<std::filesystem::path>& root,
                           const std::vector<std::string>& extensions) {
    const std::vector<ListLine> lines = entry_lines(bytes, EntryList::Form::paths);
    if (!root) return name_entries(lines);
    const ListedPaths paths(*root, extensions);
    const std::size_t header = header_lines(lines, paths);
    ParsedList list = path_entries(std::span(lines).subspan(header), paths, bytes);
    if (header > 0)
        list.notes.push_back(fmt::format("line {}: {} names no file, so it is skipped as a header",
                                         lines[0].number, excerpt(lines[0].text)));
    return list;
}

EntryList verbatim_path_list(std::string_view bytes, const ListedPaths& paths) {
    std::string lines;
    for (const ListLine& line : entry_lines(bytes, EntryList::Form::paths))
        EntryList::append_path(lines, paths.below_root(line.text));
    return {EntryList::Form::paths, std::move(lines)};
}

ParsedList parse_json_list(std::string_view bytes, const EntrySignature& signature,
                           const std::function<void(Json&)>& mend) {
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
            if (mend && lines[i].text.find('\\') != std::string_view::npos) mend(value);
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
