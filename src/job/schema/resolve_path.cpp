#include "job/schema/resolve_path.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

// Converts a value to the alternative of its rule that can contain `key`, if there is one.
void open_up(Json& value, const Rule* rule, const std::string& key) {
    if (value.is_null()) value = Json::object();
    if (rule != nullptr && rule->keyframes && key == "keys" && !value.contains(key))
        value = {{key, nullptr}};  // Keyframes replace a plain value.
    if (rule == nullptr || rule->kind != Rule::Kind::either) return;
    const Rule& as_list = alternative_for(*rule, Json::array());
    if (rule->keyframes && value.contains("keys")) return;
    if (as_list.kind == Rule::Kind::list && parse_number<std::size_t>(key)) {
        // A single view set stands for a list of one, and a single number for a list of equal
        // numbers.
        if (!value.is_array())
            value = Json(value.is_number() ? static_cast<std::size_t>(as_list.low) : 1, value);
    } else if (!value.is_object() &&
               find_field(alternative_for(*rule, Json::object()), key) != nullptr) {
        value = Json::object();  // A texture or a distribution replaces a plain value.
    }
}

void require_known(const Json& value, const Rule& rule, const std::string& key,
                   const std::string& parent) {
    if (rule.kind == Rule::Kind::map) {
        if (value.contains(key) && !value[key].is_null()) return;
        std::vector<std::string> names;
        for (const auto& entry : value.items()) {
            if (!entry.value().is_null()) names.push_back(entry.key());
        }
        throw InputError(fmt::format("the scene's {} have none named {}{}", parent, brief(key),
                                     suggestion(key, names)));
    }
    if (rule.kind != Rule::Kind::record) throw InputError(parent + " has no part " + brief(key));
    if (find_field(rule, key) == nullptr) {
        throw InputError(fmt::format("{} has no key {}{}", parent.empty() ? "a scene" : parent,
                                     brief(key), suggestion(key, field_names(rule))));
    }
}

Json& step_into_object(Json& object, const Rule* rule, const std::string& key) {
    if (rule == nullptr || rule->kind != Rule::Kind::record) return object[key];
    if (std::count(rule->names.begin(), rule->names.end(), key) > 0) {
        for (const std::string& other : rule->names) {
            if (other != key) object.erase(other);
        }
    }
    const Field* field = find_field(*rule, key);
    if (field != nullptr && !object.contains(key)) object.emplace(key, field->fallback_in(object));
    return object[key];
}

}  // namespace

ResolvedPath resolve_path(Json& root, const Rule& root_rule, const KeyPath& path,
                          UnknownKeys unknown) {
    Json* value = &root;
    const Rule* rule = &root_rule;
    KeyPath walked;
    KeyPath known;
    for (std::string key : path) {
        const std::string parent = to_string(walked);
        const auto index = parse_number<std::size_t>(key);
        if (unknown == UnknownKeys::refuse && value->is_null() && index)
            throw InputError(
                parent + " is not given, so it has no parts; a name with a dot in it needs quotes");
        open_up(*value, rule, key);
        if (rule != nullptr) rule = &alternative_for(*rule, *value);

        if (value->is_array()) {
            if (!index || *index >= value->size()) {
                throw InputError(
                    fmt::format("{} is a list of {}, so {} must be an index below that count",
                                parent, value->size(), excerpt(key)));
            }
            key = std::to_string(*index);
            value = &(*value)[*index];
        } else if (value->is_object()) {
            // Only an object's file knows the names in the object's own map of materials.
            const bool is_open =
                walked.size() > 1 && rule != nullptr && rule->kind == Rule::Kind::map;
            if (unknown == UnknownKeys::refuse && !is_open)
                require_known(*value, *rule, key, parent);
            value = &step_into_object(*value, rule, key);
        } else {
            throw InputError(fmt::format("{} is {}, which has no parts", parent, brief(*value)));
        }
        walked.push_back(key);
        if (rule == nullptr) continue;
        rule = rule_within(*rule, key);
        known = walked;
    }
    return {*value, rule, known};
}

}  // namespace raymill
