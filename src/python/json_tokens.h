// Records become Python's dictionaries in two steps. Parsing runs on all cores without the GIL, and
// leaves only the making of objects to Python's thread. json.loads would take longer than the
// frames.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace raymill {

enum class JsonMark { null, start_list, start_object, end };

// An object's keys and values follow each other in turn.
using JsonToken = std::variant<JsonMark, bool, std::int64_t, std::uint64_t, double, std::string>;
using JsonTokens = std::vector<JsonToken>;

// The text must be valid JSON.
JsonTokens tokenize(const std::string& json);

}  // namespace raymill
