#include "job/lists/csv.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace raymill {

bool CsvReader::next() {
    cells_.clear();
    while (cells_.empty() && !rest_.empty()) {
        // Tables that were joined with cat have a byte-order mark at the start of each part.
        const std::string_view text = without_byte_order_mark(take_next_line());
        line_ = lines_taken_;
        if (text.starts_with('#') || text.starts_with("// ")) {
            if (doubtful_comment_ == 0 && text[0] == '#' && !text.starts_with("# ") &&
                text.find(separator_) != std::string_view::npos)
                doubtful_comment_ = line_;
            continue;
        }
        split_row(text);
        while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    }
    return !cells_.empty();
}

std::string_view CsvReader::take_next_line() {
    ++lines_taken_;
    return take_line(rest_);
}

void CsvReader::split_row(std::string_view text) {
    for (;;) {
        while (text.starts_with(' ')) text.remove_prefix(1);
        if (!text.starts_with('"') || !take_quoted_cell(text))
            cells_.emplace_back(trim(text.substr(0, text.find(separator_))));
        const std::size_t end = text.find(separator_);
        if (end == std::string_view::npos) return;
        text.remove_prefix(end + 1);
    }
}

// Adds the cell that `text` starts with, and leaves what follows its closing quote in `text`. A
// cell such as `"Big" chair` is not quoted, and then this changes nothing and returns false.
bool CsvReader::take_quoted_cell(std::string_view& text) {
    const std::size_t first_line = lines_taken_;
    std::string cell;
    std::string_view left = text.substr(1);
    bool is_closed = false;
    while (!is_closed) {
        const std::size_t quote = left.find('"');
        cell += left.substr(0, quote);
        if (quote == std::string_view::npos) {
            if (rest_.empty()) break;
            cell += '\n';
            left = take_next_line();
            continue;
        }
        left.remove_prefix(quote + 1);
        is_closed = !left.starts_with('"');
        if (is_closed) break;
        cell += '"';
        left.remove_prefix(1);
    }
    if (is_closed && trim(left.substr(0, left.find(separator_))).empty()) {
        cells_.emplace_back(trim(cell));
        text = left;
        return true;
    }
    if (is_closed && lines_taken_ == first_line) return false;
    throw InputError(fmt::format(
        R"(line {}: a cell has no closing quote; put the whole cell in quotes, and write a quote within it as "")",
        first_line));
}

}  // namespace raymill
