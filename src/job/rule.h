// A small language for what JSON may hold. job/grammar.cpp writes the formats in it, once, and
// checking, defaults and --set all follow from that.
#pragma once

#include "base/json.h"
#include "job/sources.h"

namespace raymill {

struct Field;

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
        tagged
    };

    Kind kind = Kind::boolean;
    double low = 0, high = 0;        // of a number, or of a list's length; both inclusive
    std::vector<std::string> names;  // a choice's values; for `tagged`, the tag of each part
    std::vector<Rule> parts;         // the entry of a list or map, or the alternatives
    std::vector<Field> fields;       // of a record
    std::string tag;                 // the key that selects among `tagged` records
};

struct Field {
    std::string name;
    Rule rule;
    Json fallback;  // null if there is no default
    bool required = false;
};

namespace rule {

Rule boolean();
Rule integer(double low, double high);
Rule number(double low, double high);
Rule text();
Rule choice(std::vector<std::string> names);
Rule file();  // a path to an input; text otherwise
Rule list(Rule entry, std::size_t shortest, std::size_t longest);
Rule record(std::vector<Field> fields);
Rule map(Rule entry);

// The alternatives must differ in their JSON type.
Rule either(std::vector<Rule> alternatives);

// One of several records, selected by the value of the key `tag`.
Rule tagged(std::string tag, const std::map<std::string, std::vector<Field>>& records);

Field required(std::string name, Rule rule);
Field optional(std::string name, Rule rule, Json fallback = nullptr);

}  // namespace rule

// `value`, which stands at `path`, with every default filled in. Throws an InputError that names
// the first fault. A null counts as absent in a map, and where a key has no default.
Json check(const Rule& rule, const Json& value, const KeyPath& path, const Sources& sources);

// The alternative of `rule` that `value` is meant as, or `rule` itself.
const Rule& alternative_for(const Rule& rule, const Json& value);

// The rule of a list's or map's entries, or of a record's key; null if there is no such key.
const Rule* rule_within(const Rule& rule, const std::string& key);

const Field* find_field(const Rule& rule, const std::string& name);

}  // namespace raymill
