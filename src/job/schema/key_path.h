#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// The path to a value in a job. Each element is an object's key, or a list's index as decimal text.
using KeyPath = std::vector<std::string>;

KeyPath operator/(KeyPath path, const std::string& key);

// Parses a path such as `objects."a.b".position.0`. An index may also be written as messages show
// it, as in `position[0]`. Throws an InputError.
KeyPath parse_key_path(std::string_view text);

// Formats a path as `views[0].elevation`.
std::string to_string(const KeyPath& path);

// Formats a path as `views.0.elevation`.
std::string to_dotted(const KeyPath& path);

bool starts_with(const KeyPath& path, const KeyPath& prefix);

// Returns `; did you mean "x"?` if one of `known` is close to `unknown`, and otherwise a list of
// the known names.
std::string suggestion(const std::string& unknown, const std::vector<std::string>& known);

}  // namespace raymill
