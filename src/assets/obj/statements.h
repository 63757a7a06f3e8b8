#pragma once

#include <string>
#include <string_view>

#include "base/text.h"

namespace raymill {

// Splits an OBJ or MTL file into statements, each of which is a keyword and the rest of its line. A
// backslash at the end of a line continues the statement.
class Statements {
  public:
    // Throws an InputError if the text has been overwritten with zeros anywhere.
    explicit Statements(std::string_view text)
        : utf8_(from_utf16(text)),
          text_(utf8_.empty() ? without_byte_order_mark(text) : utf8_),
          ends_with_newline_(text_.ends_with('\n') || text_.ends_with('\r')) {
        refuse_zero_bytes();
    }
    Statements(const Statements&) = delete;
    Statements& operator=(const Statements&) = delete;

    // Moves to the next statement. Returns false at the end of the file.
    bool next() {
        while (!text_.empty()) {
            line_number_ = ++lines_read_;
            rest_ = trim(take_line(text_));
            if (rest_.ends_with('\\') && !rest_.starts_with('#')) join_lines();
            keyword_ = take_word(rest_);
            rest_ = trim(rest_);
            if (!keyword_.empty() && !keyword_.starts_with('#')) return true;
        }
        return false;
    }

    std::string_view keyword() const { return keyword_; }

    // Returns all that follows the keyword. This suits names, which may hold spaces and '#'.
    std::string_view rest() const { return rest_; }

    // Returns what follows the keyword, up to a comment. This suits numbers.
    std::string_view values() const { return rest_.substr(0, rest_.find('#')); }

    std::size_t line_number() const { return line_number_; }

    // Returns true if the file ends within the current line.
    bool is_unfinished() const { return text_.empty() && !ends_with_newline_; }

  private:
    void refuse_zero_bytes() const;

    void join_lines() {
        joined_ = rest_;
        while (joined_.ends_with('\\')) {
            joined_.back() = ' ';
            joined_ += trim(take_line(text_));
            ++lines_read_;
        }
        rest_ = joined_;
    }

    std::string utf8_;
    std::string_view text_, keyword_, rest_;
    bool ends_with_newline_;
    std::string joined_;
    std::size_t line_number_ = 0;
    std::size_t lines_read_ = 0;
};

// Throws an InputError that quotes the start of the text, if the text has statements but none of
// them has one of these lower-case keywords. `format` is "OBJ" or "MTL".
void refuse_other_text(std::string_view text, std::string_view format,
                       std::initializer_list<std::string_view> keywords);

}  // namespace raymill
