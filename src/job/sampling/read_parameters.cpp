#include "job/sampling/read_parameters.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include "base/error.h"
#include "base/file.h"
#include "job/format/categories.h"
#include "job/format/grammar.h"
#include "job/lists/read_entries.h"
#include "job/schema/resolve_path.h"

namespace raymill {
namespace {

// Returns the path that a parameter names. A group gives a path for each of its members, and a
// pattern one for each name that it matches.
std::vector<KeyPath> paths_of(const JobNode& node, const JobNode& scene,
                              const ObjectGroups& groups) {
    const KeyPath path = in_context(node.where(), [&] { return parse_key_path(node.key()); });
    if (path[0] == "scene")
        node.fail(R"(a parameter's path starts within the scene; leave out "scene.")");
    if (find_field(job_rule(), path[0]) != nullptr)
        node.fail("a parameter can vary only the scene, and not " + brief(path[0]));
    std::vector<KeyPath> paths;
    if (is_count_path(path)) return {path};
    if (path[0] == "objects" && path.size() > 1 && groups.contains(path[1])) {
        for (const std::string& member : groups.at(path[1])) paths.emplace_back(path)[1] = member;
        return paths;
    }
    const Field* section = find_field(scene_rule(), path[0]);
    if (section == nullptr || section->rule.kind != Rule::Kind::map || path.size() < 2 ||
        path[1].find_first_of("*?") == std::string::npos || scene[path[0]].has(path[1])) {
        return {path};
    }
    if (node.has("each")) node.fail(R"(a pattern cannot have "each"; name one of the )" + path[0]);
    const std::vector<std::string> names = scene[path[0]].keys();
    const auto matches = [&](const std::string& name) {
        return fnmatch(path[1].c_str(), name.c_str(), 0) == 0;
    };
    for (const std::string& name : names) {
        const std::string group = path[0] == "objects" ? scene.sources().group_of(name) : "";
        if (matches(name) || (!group.empty() && matches(group))) paths.emplace_back(path)[1] = name;
    }
    if (paths.empty())
        node.fail(brief(path[1]) + " matches none of the scene's " + path[0] +
                  suggestion(path[1], names));
    return paths;
}

// A path that is assigned to a whole record goes to a key of this kind.
bool is_main_file(const std::string& key) { return key != "folder" && key != "backdrop"; }

// Sets the parameter's path, and describes the value there.
EntryTarget resolve_target(Parameter& parameter, const KeyPath& path, const JobDocument& document) {
    if (is_count_path(path)) {
        static const Rule count = rule::integer(0, kMostCopies);
        parameter.path = path;
        parameter.is_count = true;
        return {path.back(), &count, &count, {}, {}};
    }
    Json scene = Json::object();  // just as much of it as the path needs
    const Json& written = document.json["scene"];
    if (written.contains(path[0])) {
        const Json& section = written[path[0]];
        const bool is_entry =
            path.size() > 1 && section.contains(path[1]) && section[path[1]].is_object();
        scene[path[0]] = is_entry ? Json::object({{path[1], section[path[1]]}}) : section;
    }
    const ResolvedPath resolved = in_context(parameter.where, [&] {
        return resolve_path(scene, scene_rule(), path, UnknownKeys::refuse);
    });
    parameter.path = resolved.path;
    parameter.names_file = resolved.rule->kind == Rule::Kind::file;

    EntryTarget target{parameter.path.back(), resolved.rule, resolved.rule, {}, {}};
    if (parameter.path == KeyPath{"camera", "fov_x"})
        target.rule = target.owner = &fov_rule(scene["camera"].value("model", Json()) == "fisheye");
    target.is_category = is_category_path(parameter.path);
    if (parameter.names_file) {
        const KeyPath parent(parameter.path.begin(), parameter.path.end() - 1);
        target.owner = resolve_path(scene, scene_rule(), parent, UnknownKeys::refuse).rule;
    }
    for (const Field& field : alternative_for(*target.owner, Json::object()).fields) {
        if (field.rule.kind != Rule::Kind::file) continue;
        if (parameter.names_file ? field.name != target.key : !is_main_file(field.name)) continue;
        target.file_key = field.name;
        target.extensions = field.rule.names;
    }
    if (!parameter.names_file) parameter.file_key = target.file_key;
    return target;
}

void require_distinct(const JobNode& each, const EntryList& entries) {
    std::vector<std::pair<std::uint64_t, std::size_t>> hashes;
    hashes.reserve(entries.size());
    for (std::size_t i = 0; i < entries.size(); ++i)
        hashes.emplace_back(hash_bytes(entries.key(i)), i);
    std::sort(hashes.begin(), hashes.end());
    for (std::size_t i = 1; i < hashes.size(); ++i) {
        const std::size_t first = hashes[i - 1].second;
        const std::size_t second = hashes[i].second;
        if (hashes[i].first != hashes[i - 1].first || entries.key(first) != entries.key(second))
            continue;
        each.fail(fmt::format(
            R"(entries {} and {} are both {}, and would give the same pictures; to repeat them, raise "draws")",
            first + 1, second + 1, brief(entries.value(first))));
    }
}

// Reads the source of a parameter's values: an axis, a choice or a distribution. It gives values to
// so many paths.
void read_values(const JobNode& node, const EntryTarget& target, const FileLists& kept,
                 std::size_t paths, Parameter& parameter, Job& job) {
    const bool is_axis = node.has("each");
    if (node.has("replace")) {
        if (!node.has("choice")) node["replace"].fail(R"(goes only with "choice")");
        if (!node["replace"].boolean()) parameter.shared_name = node.key();
    }
    if (!is_axis && !node.has("choice")) {
        const bool is_orientation =
            parameter.path.size() == 3 && (target.key == "rotation" || target.key == "quaternion");
        if (node.has("random_rotation") && !is_orientation)
            node["random_rotation"].fail("is for an object's rotation");
        parameter.distribution =
            parameter.is_count ? read_whole_uniform(node) : read_distribution(node, *target.rule);
        return;
    }
    const JobNode source = node[is_axis ? "each" : "choice"];
    const Entries entries =
        read_entries(source, target, kept.contains(node.key()) ? &kept.at(node.key()) : nullptr);
    parameter.entries = entries.list.entries;
    parameter.folder = entries.folder;
    parameter.examples = entries.examples;
    if (!entries.list.source.empty()) job.lists[node.key()] = entries.list;
    if (!is_axis) {
        parameter.choice =
            read_choice(node, *parameter.entries, parameter.shared_name.empty() ? 1 : paths);
        return;
    }
    for (const char* key : {"per", "weights"}) node.exclude("each", key);
    require_distinct(source, *parameter.entries);
    parameter.axis = job.axes.size();
    job.axes.push_back({node.key(), parameter.entries->size()});
    // A number or a colour is not a file, even where the key could take a texture instead.
    const std::vector<KeyAssignment> first = assignments_of(parameter, parameter.entries->value(0));
    const bool has_files = std::any_of(first.begin(), first.end(), [](const KeyAssignment& each) {
        const std::string& key = each.path.back();
        return each.value.is_string() && (key == "file" || key == "texture" || !is_main_file(key));
    });
    if (has_files && (!job.file_axis || job.axes[*job.file_axis].size <= job.axes.back().size))
        job.file_axis = parameter.axis;
}

}  // namespace

std::vector<Parameter> read_parameters(const CompiledJob& compiled, const FileLists& kept,
                                       Job& job) {
    const JobNode root = compiled.root();
    const std::vector<JobNode> nodes = root["parameters"].entries();
    std::vector<std::string> axes;
    for (const JobNode& node : nodes) {
        if (node.has("each")) axes.push_back(node.key());
    }
    std::map<KeyPath, Parameter> by_path;
    for (const JobNode& node : nodes) {
        const std::vector<KeyPath> paths = paths_of(node, root["scene"], compiled.groups);
        if (paths.empty() && node.has("each"))
            node.fail("varies no object, because its count is 0");
        Parameter parameter{node.key(), node.where()};
        for (const KeyPath& path : paths) {
            const EntryTarget target = resolve_target(parameter, path, compiled.document);
            if (&path == paths.data())
                read_values(node, target, kept, paths.size(), parameter, job);
            if (!parameter.shared_name.empty())
                parameter.rank = static_cast<std::size_t>(&path - paths.data());
            if (path != parse_key_path(node.key())) parameter.name = to_dotted(parameter.path);
            parameter.per =
                read_per(node, axes, {std::vector<bool>(axes.size(), true), true, false});
            const auto [other, is_new] = by_path.emplace(parameter.path, parameter);
            if (!is_new)
                node.fail("another parameter varies " + brief(other->second.name) + " too");
        }
    }
    std::vector<Parameter> parameters;
    for (auto& [path, parameter] : by_path) {
        if (parameter.axis && parameter.axis == job.file_axis)
            parameter.use = InputFile::Use::transient;
        parameters.push_back(std::move(parameter));
    }
    return parameters;
}

}  // namespace raymill
