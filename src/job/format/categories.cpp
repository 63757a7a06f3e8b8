#include "job/format/categories.h"

#include <fmt/core.h>

#include <set>

#include "base/error.h"

namespace raymill {
namespace {

constexpr std::size_t kMostCategories = 65535;  // that a PNG can tell apart

struct Categories {
    std::map<std::string, std::string> where;  // each name comes from
    std::set<std::string> replaced;            // the objects that never keep the scene's own

    void add(const Parameter& parameter) {
        std::map<std::string, std::size_t> times_set;  // by object
        for (const std::size_t index : parameter.examples) {
            for (const KeyAssignment& each :
                 assignments_of(parameter, parameter.entries->value(index))) {
                if (!is_category_path(each.path)) continue;
                if (each.path.size() == 3) ++times_set[each.path[1]];
                if (each.value.is_string()) where.emplace(each.value, parameter.where);
            }
        }
        for (const auto& [object, times] : times_set) {
            if (times == parameter.examples.size()) replaced.insert(object);
        }
    }
};

CategoryNames numbered(const std::vector<std::string>& names) {
    CategoryNames categories;
    for (const std::string& name : names) categories.emplace(categories.size() + 1, name);
    return categories;
}

CategoryNames read_fixed_categories(const JobNode& node) {
    if (node.json().is_array()) return numbered(Json(node.distinct()));
    CategoryNames categories;
    for (const JobNode& id : node.entries()) {
        const auto [other, is_new] = categories.emplace(id.integer(), id.key());
        if (!is_new)
            id.fail(fmt::format("{} is the id of {} too", other->first, brief(other->second)));
    }
    return categories;
}

}  // namespace

bool is_category_path(const KeyPath& path) {
    return path.back() == "category" &&
           (path.size() == 3 || (path.size() == 5 && path[2] == "parts"));
}

CategoryNames read_categories(const CompiledJob& compiled) {
    const JobNode root = compiled.root();
    Categories found;
    for (const Parameter& parameter : compiled.parameters) {
        if (parameter.path[0] == "objects") found.add(parameter);
    }
    for (const JobNode& object : root["scene"]["objects"].entries()) {
        if (object.has("category") && !found.replaced.contains(object.key()))
            found.where.emplace(object["category"].text(), object["category"].where());
        if (!object.has("parts")) continue;
        for (const JobNode& part : object["parts"].entries()) {
            if (part.has("category"))
                found.where.emplace(part["category"].text(), part["category"].where());
        }
    }

    std::vector<std::string> names;
    if (!root.has("categories")) {
        for (const auto& entry : found.where) names.push_back(entry.first);
        if (names.size() > kMostCategories)
            root.fail(
                fmt::format("has {} categories; the limit is {}", names.size(), kMostCategories));
        return numbered(names);
    }
    CategoryNames categories = read_fixed_categories(root["categories"]);
    for (const auto& category : categories) found.where.erase(names.emplace_back(category.second));
    if (found.where.empty()) return categories;
    const auto& [name, where] = *found.where.begin();
    throw InputError(where + ": " + brief(name) + " is not among the job's categories" +
                     suggestion(name, names));
}

}  // namespace raymill
