#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// The way to a value in a job: keys of objects and, as decimal text, indices of lists.
using KeyPath = std::vector<std::string>;

KeyPath operator/(KeyPath path, const std::string& key);

// From `objects."a.b".position.0`. An index may also be written as messages show it, `position[0]`.
// Throws an InputError.
KeyPath parse_key_path(std::string_view text);

// `views[0].elevation`.
std::string to_string(const KeyPath& path);

// `views.0.elevation`.
std::string to_dotted(const KeyPath& path);

bool starts_with(const KeyPath& path, const KeyPath& prefix);

// `; did you mean "x"?` if one of `known` is near `unknown`, and otherwise a list of them.
std::string suggestion(const std::string& unknown, const std::vector<std::string>& known);

}  // namespace raymill
