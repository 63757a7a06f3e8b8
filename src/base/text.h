// Small text routines that do not depend on the locale.
#pragma once

#include <charconv>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

std::string lowercase(std::string_view text);

std::string_view trim(std::string_view text);

std::string_view without_byte_order_mark(std::string_view text);

// Converts text that starts with a UTF-16 byte-order mark to UTF-8. Returns an empty string for any
// other text.
std::string from_utf16(std::string_view bytes);

std::string from_latin1(std::string_view bytes);

std::vector<std::string_view> split(std::string_view text, char separator);

// Removes the first line from `text` and returns it without its LF, CRLF or CR.
std::string_view take_line(std::string_view& text);

// Removes the first run of non-blank characters from `text` and returns it; empty at the end.
std::string_view take_word(std::string_view& text);

// Returns a short, printable, quoted form of text from a file, for use in messages.
std::string excerpt(std::string_view text);

// Returns "1 frame" or "2 frames", for example.
std::string count_of(std::uint64_t count, std::string_view noun);

// Parses a size such as "512M", "2G" or "1.5GiB", in powers of 1,024. A bare number means GiB.
std::optional<std::uint64_t> parse_size(std::string_view text);

// Parses all of `text` as a number, or returns nullopt.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return value;
}

// Parses a mesh coordinate. Microsoft's "1.#INF", "-1.#IND" and "1.#QNAN" are accepted as NaN.
inline std::optional<double> parse_coordinate(std::string_view text) {
    return text.find("1.#") <= 1 ? std::numeric_limits<double>::quiet_NaN()
                                 : parse_number<double>(text);
}

}  // namespace raymill
