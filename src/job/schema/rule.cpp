#include "job/schema/rule.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace raymill {

using Kind = Rule::Kind;

namespace rule {
namespace {

Rule of_kind(Kind kind, double low = 0, double high = 0, std::vector<Rule> parts = {}) {
    return {kind, low, high, {}, std::move(parts), {}, {}, nullptr};
}

}  // namespace

Rule boolean() { return of_kind(Kind::boolean); }
Rule integer(double low, double high) { return of_kind(Kind::integer, low, high); }
Rule number(double low, double high) { return of_kind(Kind::number, low, high); }
Rule text() { return of_kind(Kind::text); }
Rule any() { return of_kind(Kind::any); }
Rule map(Rule entry) { return of_kind(Kind::map, 0, 0, {std::move(entry)}); }
Rule either(std::vector<Rule> alternatives) {
    return of_kind(Kind::either, 0, 0, std::move(alternatives));
}

Rule file(std::vector<std::string> extensions) {
    Rule result = of_kind(Kind::file);
    result.names = std::move(extensions);
    return result;
}

Rule choice(std::vector<std::string> names) {
    Rule result = of_kind(Kind::choice);
    result.names = std::move(names);
    return result;
}

Rule list(Rule entry, std::size_t shortest, std::size_t longest) {
    return of_kind(Kind::list, static_cast<double>(shortest), static_cast<double>(longest),
                   {std::move(entry)});
}

Rule record(std::vector<Field> fields, std::vector<std::string> one_of) {
    Rule result = of_kind(Kind::record);
    result.fields = std::move(fields);
    result.names = std::move(one_of);
    return result;
}

Rule tagged(std::string tag, const std::map<std::string, std::vector<Field>>& records) {
    Rule result = of_kind(Kind::tagged);
    for (const auto& [name, own_fields] : records) {
        std::vector<Field> fields = own_fields;
        fields.insert(fields.begin(), required(tag, choice({name})));
        result.names.push_back(name);
        result.parts.push_back(record(std::move(fields)));
    }
    result.tag = std::move(tag);
    return result;
}

Field required(std::string name, Rule rule) {
    return {std::move(name), std::move(rule), nullptr, true};
}

Field optional(std::string name, Rule rule, Json fallback) {
    return {std::move(name), std::move(rule), std::move(fallback), false};
}

std::vector<Field> operator+(std::vector<Field> first, const std::vector<Field>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

}  // namespace rule

const Json& Field::fallback_in(const Json& record) const {
    static const Json none;
    const auto& [key, text] = exception;
    if (key.empty() || !record.contains(key) || record[key].is_null()) return fallback;
    return text.empty() || record[key] == text ? none : fallback;
}

bool has_type_of(const Rule& rule, const Json& value) {
    switch (rule.kind) {
        case Kind::any:
            return true;
        case Kind::boolean:
            return value.is_boolean();
        case Kind::integer:
        case Kind::number:
            return value.is_number();
        case Kind::text:
        case Kind::choice:
        case Kind::file:
            return value.is_string();
        case Kind::list:
            return value.is_array();
        case Kind::either:
            return std::any_of(rule.parts.begin(), rule.parts.end(),
                               [&](const Rule& part) { return has_type_of(part, value); });
        default:
            return value.is_object();
    }
}

const Rule& alternative_for(const Rule& rule, const Json& value) {
    if (rule.keyframes && value.contains("keys")) return *rule.keyframes;
    if (rule.kind != Kind::either && rule.kind != Kind::tagged) return rule;
    for (std::size_t i = 0; i < rule.parts.size(); ++i) {
        const bool matches = rule.kind == Kind::either
                                 ? has_type_of(rule.parts[i], value)
                                 : value.contains(rule.tag) && value[rule.tag] == rule.names[i];
        if (matches) return alternative_for(rule.parts[i], value);
    }
    return rule;
}

const Field* find_field(const Rule& rule, const std::string& name) {
    const auto found = std::find_if(rule.fields.begin(), rule.fields.end(),
                                    [&](const Field& field) { return field.name == name; });
    return found == rule.fields.end() ? nullptr : &*found;
}

std::vector<std::string> field_names(const Rule& rule) {
    std::vector<std::string> names;
    for (const Field& field : rule.fields) names.push_back(field.name);
    return names;
}

const Rule* rule_within(const Rule& rule, const std::string& key) {
    if (rule.kind == Kind::list && rule.parts.size() > 1 && parse_number<std::size_t>(key) == 1u)
        return &rule.parts[1];
    if (rule.kind == Kind::list || rule.kind == Kind::map) return rule.parts.data();
    const Field* field = find_field(rule, key);
    return field == nullptr ? nullptr : &field->rule;
}

std::string describe(const Rule& rule) {
    switch (rule.kind) {
        case Kind::boolean:
            return "true or false";
        case Kind::integer:
            if (rule.low == rule.high) return fmt::format("{:.0f}", rule.low);
            return fmt::format("a whole number from {:.0f} to {:.0f}", rule.low, rule.high);
        case Kind::number:
            return fmt::format("a number from {:g} to {:g}", rule.low, rule.high);
        case Kind::text:
            return "a name in quotes";
        case Kind::choice:
            return fmt::format("one of \"{}\"", fmt::join(rule.names, "\", \""));
        case Kind::file:
            return "a path in quotes";
        case Kind::list:
            if (rule.parts.size() > 1) return "a pair [seconds, value]";
            if (rule.low != rule.high) {
                return fmt::format("a list of {:.0f} to {:.0f} entries", rule.low, rule.high);
            }
            return fmt::format("a list of {:.0f} {}", rule.low,
                               rule.parts[0].kind == Kind::list ? "rows" : "numbers");
        case Kind::either: {
            std::vector<std::string> parts(rule.parts.size());
            std::transform(rule.parts.begin(), rule.parts.end(), parts.begin(), describe);
            return fmt::format("{}", fmt::join(parts, ", or "));
        }
        default:
            return find_field(rule, "uniform") != nullptr
                       ? R"(a distribution, such as {"uniform": [1, 2]})"
                       : "an object in braces";
    }
}

}  // namespace raymill
