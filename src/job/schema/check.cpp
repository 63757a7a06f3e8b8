#include "job/schema/check.h"

#include <fmt/format.h>

#include <algorithm>

#include "job/schema/keyframes.h"

namespace raymill {
namespace {

class Checker {
    using Kind = Rule::Kind;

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
        if (rule_.kind == Kind::number) return value_;
        // As a double, an integer just beyond a large limit rounds to that limit.
        if (value_.is_number_unsigned())
            require(value_.get<std::uint64_t>() <= static_cast<std::uint64_t>(rule_.high));
        if (value_.is_number_integer()) return value_;
        require(number == std::floor(number));
        if (number > 0x1p53)
            sources_.fail(path_, "must be written in digits alone, since " + brief(value_) +
                                     " with a point or an exponent is not exact");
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
            const std::string index = std::to_string(checked.size());
            checked.push_back(child(*rule_within(rule_, index), entry, index));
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
            if (path_ == KeyPath{"outputs"} &&
                (entry.key().ends_with("spp") || entry.key().ends_with("denoised")))
                sources_.fail(
                    path_ / entry.key(),
                    "is not named here; render.noisy_spp and render.denoise add such files");
            sources_.fail(path_ / entry.key(),
                          "unknown key" + suggestion(entry.key(), field_names(rule_)));
        }
        Json checked = Json::object();
        for (const Field& field : rule_.fields) {
            if (field.required) require_key(field.name);
            const Json& fallback = field.fallback_in(value_);
            const Json& given = value_.contains(field.name) ? value_[field.name] : fallback;
            if (given.is_null() && fallback.is_null() && !field.required) continue;
            checked[field.name] = child(field.rule, given, field.name);
        }
        const auto given = [&](const std::string& key) { return checked.contains(key); };
        if (!rule_.names.empty() &&
            std::count_if(rule_.names.begin(), rule_.names.end(), given) != 1)
            sources_.fail(path_, fmt::format("needs exactly one of \"{}\"",
                                             fmt::join(rule_.names, "\", \"")));

        return checked;
    }

    const Rule& rule_;
    const Json& value_;
    const KeyPath& path_;
    const Sources& sources_;
};

}  // namespace

Json check(const Rule& rule, const Json& value, const KeyPath& path, const Sources& sources) {
    Json checked = Checker(rule, value, path, sources).result();
    if (rule.keyframes && is_keyframes(checked)) check_keyframes(checked, path, sources);
    return checked;
}

}  // namespace raymill
