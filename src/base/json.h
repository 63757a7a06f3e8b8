// A JSON parser whose errors give the line and column.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include <string_view>

namespace raymill {

using Json = nlohmann::json;

constexpr std::uint64_t kMaxJsonBytes = std::uint64_t{256} << 20;

enum class DuplicateKeys { refuse, keep_last };

// Allows comments, a byte-order mark and UTF-16. Throws an InputError with the position and the
// cause.
Json parse_json(std::string_view text, DuplicateKeys duplicates = DuplicateKeys::refuse);

// Formats a value for a message, and truncates it if it is long.
std::string brief(const Json& value);

// Bytes that are not UTF-8, as a file's name may have, become the replacement character.
std::string json_text(const Json& value, int indent = -1);

// These append the text that json_text() gives for a number or a list of them. They are for records
// with thousands of numbers, where building a Json value would take most of the time.
void append_json_number(std::string& text, double number);
void append_json_numbers(std::string& text, std::span<const double> numbers);

}  // namespace raymill
