#include "job/format/identity.h"

#include <fmt/core.h>

#include <set>

#include "job/format/grammar.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

// Expands a number to a list as long as `other`, since a number stands for a list of equal entries.
Json long_form(const Json& value, const Json& other) {
    if (!other.is_array() || !value.is_number()) return value;
    Json list(other.size(), value);
    return list;
}

void sort_lists(Json& value, std::initializer_list<std::string_view> keys) {
    if (!value.is_structured()) return;
    for (const auto& entry : value.items()) {
        Json& part = entry.value();
        if (part.is_array() && std::count(keys.begin(), keys.end(), entry.key()) > 0)
            std::sort(part.begin(), part.end());
        sort_lists(part, keys);
    }
}

// Normalizes a job by removing the differences in spelling that have no effect.
Json canonical(Json job) {
    Json& outputs = job["outputs"];
    if (outputs.empty()) outputs = find_field(job_rule(), "outputs")->fallback;
    for (const std::string& pass : field_names(*rule_within(job_rule(), "outputs"))) {
        std::sort(outputs[pass].begin(), outputs[pass].end());
        if (outputs[pass].empty()) outputs.erase(pass);
    }
    for (Json& parameter : job["parameters"]) {
        // A list of files is compared by its entries instead.
        for (const char* key : {"each", "choice"}) {
            if (parameter.contains(key) && parameter[key].is_object())
                parameter[key] = "from files";
        }
        if (parameter.contains("random_rotation")) parameter["random_rotation"] = true;
        if (parameter.value("replace", false)) parameter.erase("replace");
    }
    sort_lists(job, {"per", "noisy_spp", "subject"});
    if (!job.contains("views")) return job;
    if (job["views"].is_object()) job["views"] = Json::array({job["views"]});
    for (Json& set : job["views"]) {
        if (!job.contains("splits")) set.emplace("split", kDefaultSplit);
        set.emplace("name", set.value("split", kDefaultSplit));
    }
    return job;
}

std::optional<std::string> compare(const Rule& general, const Json& stored, const Json& current,
                                   const KeyPath& path) {
    // The exact text of a parameter's entry seeds random numbers, so entries are compared
    // unexpanded.
    const bool is_entry = general.kind == Rule::Kind::any;
    const Json before = is_entry ? stored : long_form(stored, current);
    const Json now = is_entry ? current : long_form(current, stored);
    if (before == now || path == KeyPath{"draws"}) return std::nullopt;
    const Rule& rule = alternative_for(general, now);
    if (rule.kind == Rule::Kind::file && before.is_string() && now.is_string()) return std::nullopt;

    if (!is_entry && before.is_array() && now.is_array() && before.size() == now.size()) {
        for (std::size_t i = 0; i < now.size(); ++i) {
            auto difference = compare(*rule_within(rule, std::to_string(i)), before[i], now[i],
                                      path / std::to_string(i));
            if (difference) return difference;
        }
        return std::nullopt;
    }
    if (!is_entry && before.is_object() && now.is_object() &&
        &rule == &alternative_for(general, before)) {
        std::set<std::string> keys;
        for (const auto& entry : before.items()) keys.insert(entry.key());
        for (const auto& entry : now.items()) keys.insert(entry.key());
        for (const std::string& key : keys) {
            auto difference = compare(*rule_within(rule, key), before.value(key, Json()),
                                      now.value(key, Json()), path / key);
            if (difference) return difference;
        }
        return std::nullopt;
    }
    const auto show = [](const Json& value) { return value.is_null() ? "absent" : brief(value); };
    return fmt::format("{} is {}, but was {}", to_string(path), show(current), show(stored));
}

}  // namespace

std::optional<std::string> first_difference(const Json& stored, const Json& current) {
    Sources sources;
    sources.add_file({}, "job");
    return compare(job_rule(), canonical(check(job_rule(), stored, {}, sources)),
                   canonical(current), {});
}

}  // namespace raymill
