#include "job/list_file.h"

#include <fmt/core.h>

#include <map>

#include "base/error.h"
#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"

namespace raymill {
namespace {

constexpr std::size_t kLinesPerTask = 8192;

// No line this short can be nested too deep for the parser's recursion.
constexpr std::size_t kShortLine = 512;

struct ListLine {
    std::string_view text;
    std::size_t number;
};

// The lines that hold entries. They point into `bytes`, or into `converted`.
std::vector<ListLine> entry_lines(std::string_view bytes, std::string& converted) {
    converted = from_utf16(bytes);
    std::string_view rest = without_byte_order_mark(converted.empty() ? bytes : converted);
    std::vector<ListLine> lines;
    for (std::size_t number = 1; !rest.empty(); ++number) {
        const std::string_view text = trim(take_line(rest));
        if (text.find('\0') != std::string_view::npos)
            throw InputError(
                fmt::format("line {}: has a NUL byte, so this is not a text file", number));
        if (!text.empty() && !text.starts_with('#') && !text.starts_with("// "))
            lines.push_back({text, number});
    }
    if (lines.empty()) throw InputError("has no entries");
    return lines;
}

Json parse_line(const ListLine& line) {
    if (line.text.size() <= kShortLine) {
        Json value = Json::parse(line.text, nullptr, false, true);
        if (!value.is_discarded()) return value;
    }
    try {
        return parse_json(line.text, DuplicateKeys::keep_last);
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
    std::string converted;
    std::string lines;
    for (const ListLine& line : entry_lines(bytes, converted)) {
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
    std::string converted;
    const std::vector<ListLine> lines = entry_lines(bytes, converted);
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
