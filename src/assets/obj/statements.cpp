#include "assets/obj/statements.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace raymill {
namespace {

// Some exporters leave a C string's terminator, or its padding, in a name or a comment, or as the
// file's last byte. A download that was interrupted leaves whole blocks of zeros.
bool is_terminator(std::string_view text, std::size_t start, std::size_t end) {
    constexpr std::size_t kLongestPadding = 31;
    constexpr std::size_t kLongestLine = 4096;
    const std::size_t reach = std::min(start, kLongestLine);
    std::string_view line = text.substr(start - reach, reach);
    line.remove_prefix(line.find_last_of("\r\n") + 1);
    if (end == text.size()) return end - start == 1 && start > 0 && line.empty();
    const std::string_view keyword = take_word(line);
    const bool holds_text = keyword.starts_with('#') || keyword == "o" || keyword == "g" ||
                            keyword == "usemtl" || keyword == "newmtl";
    return holds_text && end - start <= kLongestPadding;
}

}  // namespace

void Statements::refuse_zero_bytes() const {
    for (std::size_t start = text_.find('\0'); start != std::string_view::npos;) {
        const std::size_t end = std::min(text_.find_first_not_of('\0', start), text_.size());
        if (!is_terminator(text_, start, end)) {
            throw InputError(fmt::format(
                "is damaged: line {} has {} where text should be, as an interrupted download or "
                "copy leaves; fetch the file again",
                std::ranges::count(text_.substr(0, start), '\n') + 1,
                count_of(end - start, "zero byte")));
        }
        start = text_.find('\0', end);
    }
}

void refuse_other_text(std::string_view text, std::string_view format,
                       std::initializer_list<std::string_view> keywords) {
    bool has_statements = false;
    for (Statements statement(text); statement.next(); has_statements = true) {
        if (std::ranges::count(keywords, lowercase(statement.keyword())) > 0) return;
    }
    if (!has_statements) return;
    throw InputError(
        fmt::format("is not an {} file: it starts with {}", format, excerpt(trim(text))));
}

}  // namespace raymill
