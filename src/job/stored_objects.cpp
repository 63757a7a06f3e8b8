#include "job/stored_objects.h"

#include "job/schema/key_path.h"

namespace raymill {
namespace {

// This follows assignments_of, for the keys that say what an object is made of.
void merge_into_entry(Json& entry, const KeyPath& path, const Json& value) {
    Json patch = value;
    if (path.size() == 2 && value.is_string()) {
        patch = {{"file", value}};
    } else if (path.size() != 3 || path[2] != "file" || !value.is_object()) {
        for (std::size_t i = path.size(); i-- > 2;) patch = {{path[i], std::move(patch)}};
    }
    if (!patch.is_object()) return;
    if (!patch.value("shape", Json()).is_null()) entry.erase("file");
    entry.merge_patch(patch);
}

}  // namespace

std::string stored_entry_name(const Json& stored_job, const std::string& object) {
    return stored_job.at("scene").at("objects").contains(object)
               ? object
               : object.substr(0, object.rfind('_'));
}

std::map<std::string, Json> stored_object_entries(const Json& stored_job, const Json& parameters,
                                                  const std::vector<std::string>& names) {
    const Json& written = stored_job.at("scene").at("objects");
    std::map<std::string, Json> entries;
    for (const std::string& name : names)
        entries[name] = written.value(stored_entry_name(stored_job, name), Json::object());
    std::map<KeyPath, const Json*> values;  // A value comes before its parts.
    for (const auto& parameter : parameters.items()) {
        if (parameter.key().starts_with("objects"))
            values[parse_key_path(parameter.key())] = &parameter.value();
    }
    for (const auto& [path, value] : values) {
        if (path.size() > 1) {
            if (entries.contains(path[1])) merge_into_entry(entries[path[1]], path, *value);
            continue;
        }
        for (auto& [name, entry] : entries) {
            if (value->contains(name)) entry.merge_patch((*value)[name]);
        }
    }
    return entries;
}

}  // namespace raymill
