#include "job/format/document.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "job/format/built_in_job.h"
#include "job/format/grammar.h"
#include "job/format/text_file.h"
#include "job/schema/node.h"
#include "job/schema/resolve_path.h"
#include "model/mesh_formats.h"

namespace raymill {
namespace {

Json parse_job_text(std::string_view text) {
    Json json = parse_json(text);
    if (!json.is_object()) throw InputError("must be an object in braces, not " + brief(json));
    // Check the version first, since a newer file would otherwise fail on a key that this
    // version does not know.
    if (json.contains("version") && json["version"].is_number() && json["version"] > kJobVersion) {
        throw InputError(fmt::format("version: is {}, but this raymill reads only version {}",
                                     brief(json["version"]), kJobVersion));
    }
    return json;
}

Json read_json_object(const std::filesystem::path& file) {
    return in_context(file.string(), [&] {
        const std::string text = read_text_file(file, kMaxJsonBytes);
        if (lowercase_extension(file) != ".json" &&
            text.substr(0, 8192).find('{') == std::string::npos) {
            throw InputError(std::string("is neither JSON nor a mesh file: ") + kMeshExtensions);
        }
        return parse_job_text(text);
    });
}

bool is_scene(const Json& json) {
    const std::vector<Field>& fields = scene_rule().fields;
    return !json.contains("scene") && std::any_of(fields.begin(), fields.end(), [&](auto& field) {
        return find_field(job_rule(), field.name) == nullptr && json.contains(field.name);
    });
}

void require_utf8(const Json& text) {
    // The JSON library checks the encoding only when it serializes.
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

// Parses the value of a --set. Text that is not JSON becomes a string, unless it starts with a
// brace or a bracket.
Json parse_value(const std::string& text) {
    const char* home = std::getenv("HOME");  // the shell leaves a ~ alone in the middle of a word
    if (text.starts_with("~/") && home != nullptr) return home + text.substr(1);
    const bool is_json = text.starts_with('{') || text.starts_with('[') || Json::accept(text);
    return is_json ? parse_json(text) : Json(text);
}

// Returns the position of the first '=' outside quotes.
std::size_t find_assignment(const std::string& text) {
    bool quoted = false;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] == '"') quoted = !quoted;
        if (text[i] == '=' && !quoted) return i;
    }
    throw InputError("must be PATH=VALUE, such as render.spp=16");
}

void require_quoted_name(const Json& job, const KeyPath& path, const std::string& context) {
    if (path.size() < 3 || path[0] != "parameters" || !job.contains("parameters") ||
        job["parameters"].contains(path[1]))
        return;
    std::string name = path[1];
    for (std::size_t i = 2; i < path.size(); ++i) {
        if (!job["parameters"].contains(name += '.' + path[i])) continue;
        throw InputError(fmt::format(
            R"({}: a parameter's name needs quotes that the shell leaves alone: --set 'parameters."{}"...')",
            context, name));
    }
}

void apply_override(JobDocument& job, const std::string& text) {
    const std::string context = job.sources.locate({}) + ": --set " + text;
    const std::size_t equals = in_context(context, [&] { return find_assignment(text); });
    const KeyPath path = in_context(context, [&] {
        require_utf8(text);
        return parse_key_path(text.substr(0, equals));
    });
    if (find_field(job_rule(), path[0]) == nullptr &&
        find_field(scene_rule(), path[0]) != nullptr) {
        throw InputError(context + ": that is a key of the scene; write --set scene." + text);
    }
    require_quoted_name(job.json, path, context);
    if (path.size() > 1 && path[0] == "scene") inline_scene(job);
    in_context(context, [&] {
        const ResolvedPath target = resolve_path(job.json, job_rule(), path, UnknownKeys::make);
        target.value = parse_value(text.substr(equals + 1));
        job.sources.add_override(target.path);
    });
}

// `job` has its JSON, which is a job or a scene, from `source`.
JobDocument complete(JobDocument job, const std::filesystem::path& source,
                     const std::vector<std::string>& overrides) {
    if (is_scene(job.json)) {
        job.json = Json::object({{"scene", job.json}});
        job.sources.add_file({"scene"}, source);
    }
    for (const std::string& text : overrides) apply_override(job, text);
    inline_scene(job);
    job.json.erase("$schema");  // "$schema" is not part of a job's identity.
    if (job.json.contains("scene") && job.json["scene"].is_object())
        job.json["scene"].erase("$schema");
    return job;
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
    return complete(std::move(job), file, overrides);
}

JobDocument assemble_job_from_text(std::string_view json,
                                   const std::vector<std::string>& overrides) {
    constexpr const char* kName = "job";
    JobDocument job{in_context(kName, [&] { return parse_job_text(json); }), {}};
    job.sources.add_file({}, kName);
    return complete(std::move(job), kName, overrides);
}

}  // namespace raymill
