#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// Reads the rows of delimited text, with the quoting of RFC 4180. Unlike there, lines may end in LF
// or CR, blanks round a cell do not count, and blank lines and comment lines are skipped.
class CsvReader {
  public:
    CsvReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

    // Moves to the next row that is not empty, and returns false at the end. Throws an InputError
    // that gives the line number.
    bool next();

    // Returns the row's cells, without the empty ones at its end.
    const std::vector<std::string>& cells() const { return cells_; }

    // Returns the number of the line on which the row starts.
    std::size_t line() const { return line_; }

    // Returns the number of the first comment line since the header that has separators and no
    // blank after its "#", and so may be meant as a row. Returns 0 if there was none.
    std::size_t doubtful_comment() const { return doubtful_comment_; }
    void mark_header() { doubtful_comment_ = 0; }

  private:
    std::string_view take_next_line();
    void split_row(std::string_view text);
    bool take_quoted_cell(std::string_view& text);

    std::string_view rest_;
    char separator_;
    std::vector<std::string> cells_;
    std::size_t line_ = 0;
    std::size_t lines_taken_ = 0;
    std::size_t doubtful_comment_ = 0;
};

}  // namespace raymill
