#pragma once

#include <cstdint>
#include <ostream>
#include <string>

namespace raymill {

// Formats a duration as "0:07", "12:05" or "3:04:05".
std::string clock_time(double seconds);

// Shows a progress bar on a terminal. Any other output gets a plain line now and then.
class Progress {
  public:
    // `columns` is the terminal's width, or 0 if `out` is not one.
    Progress(std::ostream& out, unsigned columns, std::uint64_t done_before, std::uint64_t to_do)
        : out_(out), columns_(columns), done_before_(done_before), to_do_(to_do) {}

    void update(std::uint64_t rendered, double seconds);

    // Removes the bar.
    void clear();

  private:
    std::string status(std::uint64_t rendered, double seconds) const;

    std::ostream& out_;
    unsigned columns_;
    std::uint64_t done_before_;
    std::uint64_t to_do_;
    double last_line_seconds_ = 0;
};

// Returns the width of standard error's terminal, or 0 if it is not a terminal.
unsigned terminal_columns();

}  // namespace raymill
