// A small language that describes what a JSON value may hold. The job and scene formats are written
// in it once. Checking, defaults, --set, parameters and the JSON Schema all follow from these
// rules.
#pragma once

#include <memory>

#include "base/json.h"

namespace raymill {

struct Field;

// A file rule with this as its only extension names a folder.
inline constexpr const char* kFolderExtension = "/";

struct Rule {
    enum class Kind {
        boolean,
        integer,
        number,
        text,
        choice,
        file,
        list,
        record,
        map,
        either,
        tagged,
        any
    };

    Kind kind = Kind::boolean;
    double low = 0, high = 0;  // Inclusive bounds on a number, or on a list's length.
    // Depending on the kind, these are a choice's values, a file's usual extensions, the tag value
    // of each `tagged` part, or the keys of which a record must have exactly one.
    std::vector<std::string> names;
    // This is the rule for a list's or map's entries, or the alternatives. A list of two rules has
    // one for each of its two entries.
    std::vector<Rule> parts;
    std::vector<Field> fields;  // used only by a record
    std::string tag;            // the key that selects among `tagged` records

    // Unless this is null, an object with "keys" may stand for the value, and follows this rule.
    std::shared_ptr<const Rule> keyframes;
};

struct Field {
    std::string name;
    Rule rule;
    Json fallback;  // null if there is no default
    bool required = false;
    std::string description;

    // The default does not hold in a record that has this key. If a text is given too, the key must
    // have that value.
    std::pair<std::string, std::string> exception;

    // Returns the default in this record, or null.
    const Json& fallback_in(const Json& record) const;

    Field about(std::string text) && {
        description = std::move(text);
        return std::move(*this);
    }
};

namespace rule {

Rule boolean();
Rule integer(double low, double high);
Rule number(double low, double high);
Rule text();
Rule choice(std::vector<std::string> names);
Rule any();
// Accepts any text, like text(), but marks it as the path of an input file.
Rule file(std::vector<std::string> extensions = {});
Rule list(Rule entry, std::size_t shortest, std::size_t longest);
Rule record(std::vector<Field> fields, std::vector<std::string> one_of = {});
Rule map(Rule entry);

// The alternatives must differ in their JSON type.
Rule either(std::vector<Rule> alternatives);

// Accepts one of several records, selected by the value of the key `tag`.
Rule tagged(std::string tag, const std::map<std::string, std::vector<Field>>& records);

Field required(std::string name, Rule rule);
Field optional(std::string name, Rule rule, Json fallback = nullptr);

std::vector<Field> operator+(std::vector<Field> first, const std::vector<Field>& second);

}  // namespace rule

bool has_type_of(const Rule& rule, const Json& value);

// Returns the alternative of `rule` that matches `value`, or `rule` itself if none does.
const Rule& alternative_for(const Rule& rule, const Json& value);

// Returns the rule for a list's or map's entries, or for a record's key. Returns null if the record
// has no such key.
const Rule* rule_within(const Rule& rule, const std::string& key);

const Field* find_field(const Rule& rule, const std::string& name);

std::vector<std::string> field_names(const Rule& rule);

// Describes a rule for a message, as in "a number from 0 to 1".
std::string describe(const Rule& rule);

}  // namespace raymill
