#include "job/format/object_groups.h"

#include <fmt/core.h>

#include "base/error.h"
#include "job/format/grammar.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

std::uint64_t largest_count(const JobNode& parameter) {
    for (const char* key : {"uniform", "choice", "each"}) {
        if (!parameter.has(key) || !parameter[key].json().is_array()) continue;
        std::uint64_t most = 0;
        for (const JobNode& count : parameter[key].entries()) {
            const Json whole =
                check(rule::integer(0, kMostCopies), count.json(), count.path(), count.sources());
            most = std::max(most, whole.get<std::uint64_t>());
        }
        return most;
    }
    parameter.fail(R"(a count takes "uniform", or a "choice" or "each" with a list of numbers)");
}

std::map<std::string, std::uint64_t> read_counts(const JobNode& root) {
    const JobNode objects = root["scene"]["objects"];
    std::map<std::string, std::uint64_t> counts;
    for (const auto& object : objects.json().items()) {
        if (object.value().contains("count")) counts[object.key()] = object.value()["count"];
    }
    for (const JobNode& parameter : root["parameters"].entries()) {
        const KeyPath path =
            in_context(parameter.where(), [&] { return parse_key_path(parameter.key()); });
        if (!is_count_path(path)) continue;
        if (!objects.has(path[1]))
            parameter.fail("the scene's objects have none named " + brief(path[1]) +
                           suggestion(path[1], objects.keys()));
        const JobNode object = objects[path[1]];
        if (object.has("count") && !root.sources().overrides_within(object["count"].path()).empty())
            object["count"].fail("has no effect, because the parameter " + brief(parameter.key()) +
                                 " sets it");
        counts[path[1]] = largest_count(parameter);
    }
    return counts;
}

}  // namespace

bool is_count_path(const KeyPath& path) {
    return path.size() == 3 && path[0] == "objects" && path[2] == "count";
}

ObjectGroups expand_object_groups(const JobNode& root, JobDocument& document) {
    const std::map<std::string, std::uint64_t> counts = read_counts(root);
    if (counts.empty()) return {};
    const JobNode written = root["scene"]["objects"];
    Json& objects = document.json["scene"]["objects"];
    ObjectGroups groups;
    std::map<std::string, std::string> group_of;
    for (const auto& [name, count] : counts) {
        if (static_cast<double>(group_of.size() + count) > kMostCopies)
            written[name].fail(fmt::format(
                R"(with this one, the scene's counts add up to more than the limit of {})",
                kMostCopies));
        Json object = std::move(objects[name]);
        objects.erase(name);
        object.erase("count");
        std::vector<std::string>& members = groups[name];
        while (members.size() < count) {
            const std::string member = fmt::format("{}_{:03}", name, members.size());
            if (written.has(member))
                written[member].fail(fmt::format(
                    R"(is also the name of an object that the "count" of {} makes; rename one of them)",
                    brief(name)));
            objects[member] = object;
            group_of[member] = name;
            members.push_back(member);
        }
    }
    document.sources.set_groups(std::move(group_of));
    return groups;
}

std::string read_object_name(const JobNode& name, const JobNode& objects,
                             const ObjectGroups& groups) {
    std::string text = name.text();
    if (objects.has(text) || groups.contains(text)) return text;
    std::vector<std::string> known;
    for (const auto& group : groups) known.push_back(group.first);
    for (const std::string& object : objects.keys()) {
        if (objects.sources().group_of(object).empty()) known.push_back(object);
    }
    name.fail("no object is named " + brief(text) + suggestion(text, known));
}

}  // namespace raymill
