#include "job/rule.h"

#include <fmt/format.h>

#include <algorithm>

namespace raymill {

using Kind = Rule::Kind;

namespace rule {
namespace {

Rule of_kind(Kind kind, double low = 0, double high = 0, std::vector<Rule> parts = {}) {
    return {kind, low, high, {}, std::move(parts), {}, {}};
}

}  // namespace

Rule boolean() { return of_kind(Kind::boolean); }
Rule integer(double low, double high) { return of_kind(Kind::integer, low, high); }
Rule number(double low, double high) { return of_kind(Kind::number, low, high); }
Rule text() { return of_kind(Kind::text); }
Rule file() { return of_kind(Kind::file); }
Rule map(Rule entry) { return of_kind(Kind::map, 0, 0, {std::move(entry)}); }
Rule either(std::vector<Rule> alternatives) {
    return of_kind(Kind::either, 0, 0, std::move(alternatives));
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

Rule record(std::vector<Field> fields) {
    Rule result = of_kind(Kind::record);
    result.fields = std::move(fields);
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

}  // namespace rule

namespace {

bool has_type_of(const Rule& rule, const Json& value) {
    switch (rule.kind) {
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
            return "an object in braces";
    }
}

class Checker {
  public:
    Checker(const Rule& rule, const Json& value, const KeyPath& path, const Sources& sources)
        : rule_(alternative_for(rule, value)), value_(value), path_(path), sources_(sources) {}

    Json result() const {
        require(has_type_of(rule_, value_));
        switch (rule_.kind) {
            case Kind::integer:
            case Kind::number:
                return number();
            case Kind::text:
            case Kind::choice:
            case Kind::file:
                return text();
            case Kind::list:
                return list();
            case Kind::map:
                return map();
            case Kind::record:
                return record();
            case Kind::tagged:  // no record matched, so the tag is wrong or missing
                require_key(rule_.tag);
                return child(rule::choice(rule_.names), value_[rule_.tag], rule_.tag);
            default:
                return value_;
        }
    }

  private:
    void require(bool holds) const {
        if (!holds) sources_.fail(path_, "must be " + describe(rule_) + ", not " + brief(value_));
    }

    void require_key(const std::string& key) const {
        if (!value_.contains(key)) sources_.fail(path_, "the key \"" + key + "\" is missing");
    }

    Json child(const Rule& rule, const Json& value, const std::string& key) const {
        return check(rule, value, path_ / key, sources_);
    }

    Json number() const {
        const auto number = value_.get<double>();
        require(number >= rule_.low && number <= rule_.high);
        if (rule_.kind == Kind::number || value_.is_number_integer()) return value_;
        require(number == std::floor(number) && number <= 0x1p53);
        return static_cast<std::int64_t>(number);
    }

    Json text() const {
        const auto& text = value_.get_ref<const std::string&>();
        if (rule_.kind == Kind::choice &&
            std::count(rule_.names.begin(), rule_.names.end(), text) == 0) {
            sources_.fail(path_, "unknown value " + brief(value_) + suggestion(text, rule_.names));
        }
        require(!text.empty() && text.find('\0') == std::string::npos);
        return value_;
    }

    Json list() const {
        const auto size = static_cast<double>(value_.size());
        require(size >= rule_.low && size <= rule_.high);
        Json checked = Json::array();
        for (const Json& entry : value_) {
            checked.push_back(child(rule_.parts[0], entry, std::to_string(checked.size())));
        }
        return checked;
    }

    Json map() const {
        Json checked = Json::object();
        for (const auto& entry : value_.items()) {
            if (entry.value().is_null()) continue;
            checked[entry.key()] = child(rule_.parts[0], entry.value(), entry.key());
        }
        return checked;
    }

    Json record() const {
        for (const auto& entry : value_.items()) {
            if (find_field(rule_, entry.key()) != nullptr) continue;
            std::vector<std::string> known;
            for (const Field& field : rule_.fields) known.push_back(field.name);
            sources_.fail(path_ / entry.key(), "unknown key" + suggestion(entry.key(), known));
        }
        Json checked = Json::object();
        for (const Field& field : rule_.fields) {
            if (field.required) require_key(field.name);
            const Json& given = value_.contains(field.name) ? value_[field.name] : field.fallback;
            if (given.is_null() && field.fallback.is_null() && !field.required) continue;
            checked[field.name] = child(field.rule, given, field.name);
        }
        return checked;
    }

    const Rule& rule_;
    const Json& value_;
    const KeyPath& path_;
    const Sources& sources_;
};

}  // namespace

Json check(const Rule& rule, const Json& value, const KeyPath& path, const Sources& sources) {
    return Checker(rule, value, path, sources).result();
}

const Rule& alternative_for(const Rule& rule, const Json& value) {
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

const Rule* rule_within(const Rule& rule, const std::string& key) {
    if (rule.kind == Kind::list || rule.kind == Kind::map) return rule.parts.data();
    const Field* field = find_field(rule, key);
    return field == nullptr ? nullptr : &field->rule;
}

}  // namespace raymill
