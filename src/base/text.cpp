#include "base/text.h"

#include <algorithm>

namespace raymill {
namespace {

bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

}  // namespace

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

std::string_view trim(std::string_view text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
}

std::string from_utf16(std::string_view bytes) {
    std::string text;
    if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff")) return text;
    const std::size_t high = bytes[0] == '\xff' ? 1 : 0;
    const auto unit = [&](std::size_t i) -> std::uint32_t {
        return static_cast<std::uint8_t>(bytes[i + high]) * 256u +
               static_cast<std::uint8_t>(bytes[i + 1 - high]);
    };
    for (std::size_t i = 2; i + 1 < bytes.size(); i += 2) {
        std::uint32_t point = unit(i);
        if (point >> 10 == 0x36 && i + 3 < bytes.size())
            point = 0x10000 + ((point & 0x3ff) << 10) + (unit(i += 2) & 0x3ff);
        int more = point < 0x80 ? 0 : (point < 0x800 ? 1 : (point < 0x10000 ? 2 : 3));
        text.push_back(static_cast<char>(more == 0 ? point : 0xff80u >> more | point >> 6 * more));
        while (more-- > 0) text.push_back(static_cast<char>(0x80 | (point >> 6 * more & 0x3f)));
    }
    return text;
}

std::string from_latin1(std::string_view bytes) {
    std::string wide = "\xff\xfe";
    for (const char c : bytes) wide.append({c, 0});
    return from_utf16(wide);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (;;) {
        const std::size_t end = text.find(separator);
        parts.push_back(text.substr(0, end));
        if (end == std::string_view::npos) return parts;
        text.remove_prefix(end + 1);
    }
}

std::string_view take_line(std::string_view& text) {
    std::size_t end = 0;
    while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
    const std::string_view line = text.substr(0, end);
    text.remove_prefix(end);
    if (text.starts_with('\r')) text.remove_prefix(1);
    if (text.starts_with('\n')) text.remove_prefix(1);
    return line;
}

std::string_view take_word(std::string_view& text) {
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    std::size_t end = 0;
    while (end < text.size() && !is_blank(text[end])) ++end;
    const std::string_view word = text.substr(0, end);
    text.remove_prefix(end);
    return word;
}

std::string excerpt(std::string_view text) {
    constexpr std::size_t kLongest = 40;
    std::string shown(text.substr(0, kLongest));
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
    return '"' + shown + (text.size() > kLongest ? "...\"" : "\"");
}

std::string count_of(std::uint64_t count, std::string_view noun) {
    return std::to_string(count) + ' ' + std::string(noun) + (count == 1 ? "" : "s");
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
    const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::optional<double> number = parse_number<double>(text.substr(0, digits));
    const std::string unit = digits == text.size() ? "g" : lowercase(text.substr(digits));
    const std::size_t power = std::string_view("kmgt").find(unit[0]);
    const std::string rest = unit.substr(1);
    if (!number || *number > 1e6 || power > 3 || !(rest.empty() || rest == "b" || rest == "ib"))
        return std::nullopt;
    return static_cast<std::uint64_t>(*number *
                                      static_cast<double>(std::uint64_t{1024} << (10 * power)));
}

}  // namespace raymill
