// Keyframes, which may stand for a number, a vector or a matrix: {"keys": [[seconds, value], ...]}.
#pragma once

#include "job/schema/rule.h"
#include "job/schema/sources.h"

namespace raymill {

// Returns the rule with keyframes allowed for each of its values that can change gradually.
Rule with_keyframes(Rule rule);

bool is_keyframes(const Json& value);

// Refuses the faults that the rule cannot express, such as times out of order.
void check_keyframes(const Json& keyframes, const KeyPath& path, const Sources& sources);

// The rest take JSON that has been checked. `name` is the key whose value the keyframes are.
Json value_at_time(const Json& keyframes, const std::string& name, double seconds);

// Returns a copy in which all keyframes have given way to their values.
Json at_time(const Json& value, double seconds);

struct FoundKeyframes {
    KeyPath path;
    Json keyframes;
};

// `path` is that of `value`.
std::vector<FoundKeyframes> find_keyframes(const Json& value, const KeyPath& path = {});
bool has_keyframes(const Json& value);

}  // namespace raymill
