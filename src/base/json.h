// A JSON parser whose errors give the line and column.
#pragma once

#include <nlohmann/json.hpp>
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

}  // namespace raymill
