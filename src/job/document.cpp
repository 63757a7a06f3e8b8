#include "job/document.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/mesh_formats.h"
#include "base/text.h"
#include "job/built_in_job.h"
#include "job/grammar.h"
#include "job/node.h"

namespace raymill {
namespace {

constexpr std::uint64_t kMaxJsonBytes = std::uint64_t{256} << 20;

Json read_json_object(const std::filesystem::path& file) {
    return in_context(file.string(), [&] {
        const std::string text = read_file(file, kMaxJsonBytes);
        if (lowercase_extension(file) != ".json" &&
            text.substr(0, 4096).find('{') == std::string::npos) {
            throw InputError(std::string("is neither JSON nor a mesh file: ") + kMeshExtensions);
        }
        Json json = parse_json(text);
        if (!json.is_object()) throw InputError("must be an object in braces, not " + brief(json));
        // Said first, since a newer file would otherwise fail on some key that it alone knows.
        if (json.contains("version") && json["version"].is_number() &&
            json["version"] > kJobVersion) {
            throw InputError(fmt::format("version: is {}, but this raymill reads only version {}",
                                         brief(json["version"]), kJobVersion));
        }
        return json;
    });
}

bool is_scene(const Json& json) {
    const std::vector<Field>& fields = scene_rule().fields;
    return !json.contains("scene") && std::any_of(fields.begin(), fields.end(), [&](auto& field) {
        return field.name != "version" && json.contains(field.name);
    });
}

void require_utf8(const Json& text) {
    // The library looks at the encoding only as it writes.
    if (text.dump(-1, ' ', false, Json::error_handler_t::ignore) !=
        text.dump(-1, ' ', false, Json::error_handler_t::replace)) {
        throw InputError("is not valid UTF-8");
    }
}

void inline_scene(JobDocument& job) {
    if (!job.json.contains("scene") || !job.json["scene"].is_string()) return;
    const InputFile file = JobNode(job.json, {}, job.sources)["scene"].file();
    job.json["scene"] = read_json_object(file.path);
    job.sources.add_file({"scene"}, file.path);
}

// Anything that is not JSON is a string, unless it was plainly meant as JSON.
Json parse_value(const std::string& text) {
    const bool is_json = text.starts_with('{') || text.starts_with('[') || Json::accept(text);
    return is_json ? parse_json(text) : Json(text);
}

// The value at `path`, made on the way from the defaults where the job leaves it out. `made`
// becomes the path to the first key on the way that the format does not know, or else to the value.
Json& reach(Json& root, KeyPath& path, KeyPath& made) {
    Json* value = &root;
    const Rule* rule = &job_rule();
    for (std::size_t depth = 0; depth < path.size(); ++depth) {
        if (value->is_null()) *value = Json::object();
        const bool listable = rule != nullptr && rule->kind == Rule::Kind::either &&
                              alternative_for(*rule, Json::array()).kind == Rule::Kind::list;
        const std::string& key = path[depth];
        const auto index = parse_number<std::size_t>(key);
        // An index into the short form of a list (one view set, or one number for three).
        if (listable && index && !value->is_array()) {
            *value = Json(value->is_number() ? 3 : 1, *value);
        }
        if (rule != nullptr) rule = &alternative_for(*rule, *value);

        const std::string parent =
            to_string({path.begin(), path.begin() + static_cast<long>(depth)});
        if (value->is_array()) {
            if (!index || *index >= value->size()) {
                throw InputError(
                    fmt::format("{} is a list of {}, so {} must be an index below that", parent,
                                value->size(), excerpt(key)));
            }
            path[depth] = std::to_string(*index);
            value = &(*value)[*index];
        } else if (value->is_object()) {
            const Field* field = rule != nullptr ? find_field(*rule, key) : nullptr;
            if (field != nullptr && !value->contains(key)) (*value)[key] = field->fallback;
            value = &(*value)[key];
        } else {
            throw InputError(fmt::format("{} is {}, which has no parts", parent, brief(*value)));
        }
        if (rule == nullptr) continue;
        rule = rule_within(*rule, path[depth]);
        made.push_back(path[depth]);
    }
    return *value;
}

// The first '=' outside quotes.
std::size_t find_assignment(const std::string& text) {
    bool quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '"') quoted = !quoted;
        if (text[i] == '=' && !quoted) return i;
    }
    throw InputError("must be PATH=VALUE, such as render.spp=16");
}

void apply_override(JobDocument& job, const std::string& text) {
    const std::string context = job.sources.locate({}) + ": --set " + text;
    const std::size_t equals = in_context(context, [&] { return find_assignment(text); });
    KeyPath path = in_context(context, [&] {
        require_utf8(text);
        return parse_key_path(text.substr(0, equals));
    });
    if (find_field(job_rule(), path[0]) == nullptr &&
        find_field(scene_rule(), path[0]) != nullptr) {
        throw InputError(context + ": that is a key of the scene; write --set scene." + text);
    }
    if (path.size() > 1 && path[0] == "scene") inline_scene(job);
    KeyPath made;
    in_context(context,
               [&] { reach(job.json, path, made) = parse_value(text.substr(equals + 1)); });
    job.sources.add_override(std::move(made));
}

}  // namespace

JobDocument assemble_job(const std::filesystem::path& file,
                         const std::vector<std::string>& overrides) {
    JobDocument job;
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(file, ignored);
    job.sources.add_file({}, is_folder ? file / "" : file);
    if (is_folder) {
        job.json = job_for_folder();
    } else {
        job.json = mesh_format(file) ? job_for_mesh(file.filename()) : read_json_object(file);
    }
    if (is_scene(job.json)) {
        job.json = Json::object({{"scene", job.json}});
        job.sources.add_file({"scene"}, file);
    }
    for (const std::string& text : overrides) apply_override(job, text);
    inline_scene(job);
    return job;
}

}  // namespace raymill
