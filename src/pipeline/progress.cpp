#include "pipeline/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace raymill {

std::string clock_time(double seconds) {
    const long whole = std::lround(seconds);
    if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
    return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

void Progress::update(std::uint64_t rendered, double seconds) {
    if (columns_ == 0) {
        // Lines come often at first, and seldom enough later that a week's log stays short.
        if (seconds - last_line_seconds_ < std::clamp(seconds / 10, 5.0, 60.0)) return;
        last_line_seconds_ = seconds;
        out_ << "raymill: " + status(rendered, seconds) + '\n' << std::flush;
        return;
    }
    const std::string text = status(rendered, seconds);
    const std::size_t room = columns_ - std::min<std::size_t>(columns_, text.size() + 4);
    const std::size_t width = std::min<std::size_t>(room, 30);
    const std::size_t full =
        width * (done_before_ + rendered) / std::max<std::uint64_t>(done_before_ + to_do_, 1);
    const std::string line =
        width < 5 ? text : fmt::format("[{:-<{}}] {}", std::string(full, '#'), width, text);
    out_ << '\r' + line.substr(0, columns_ - 1) + "\x1b[K" << std::flush;
}

void Progress::clear() {
    if (columns_ != 0) out_ << "\r\x1b[K" << std::flush;
}

std::string Progress::status(std::uint64_t rendered, double seconds) const {
    const std::string count =
        fmt::format("{}/{} frames", done_before_ + rendered, done_before_ + to_do_);
    if (rendered == 0 || seconds <= 0) return count + ", " + clock_time(seconds) + " so far";
    const double rate = static_cast<double>(rendered) / seconds;
    return fmt::format("{}, {:.{}f} frames/s, {} left", count, rate, rate < 1 ? 3 : 1,
                       clock_time(static_cast<double>(to_do_ - rendered) / rate));
}

unsigned terminal_columns() {
    const char* terminal = std::getenv("TERM");
    if (isatty(STDERR_FILENO) == 0 || (terminal != nullptr && std::string_view(terminal) == "dumb"))
        return 0;
    winsize size{};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace raymill
