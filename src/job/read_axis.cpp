#include "job/read_axis.h"

#include "base/error.h"
#include "base/mesh_formats.h"
#include "job/glob.h"

namespace raymill {

std::optional<FileAxis> read_axis(const JobNode& job) {
    const std::vector<JobNode> parameters = job["parameters"].entries();
    if (parameters.empty()) return std::nullopt;
    const JobNode& parameter = parameters.back();
    const KeyPath path =
        in_context(parameter.where(), [&] { return parse_key_path(parameter.key()); });
    if (parameters.size() > 1 || path.size() != 3 || path[0] != "objects" || path[2] != "file") {
        parameter.fail(
            "a job can have one parameter, which names an object's file: objects.NAME.file");
    }
    const JobNode objects = job["scene"]["objects"];
    if (!objects.has(path[1]))
        parameter.fail("no object is named " + brief(path[1]) +
                       suggestion(path[1], objects.keys()));
    const JobNode object = objects[path[1]];
    if (object.has("file") && object["file"].is_from_override()) {
        object["file"].fail("has no effect, because the parameter " + brief(parameter.key()) +
                            " sets it");
    }

    const JobNode pattern = parameter["each"]["files"];
    GlobMatches matches =
        in_context(pattern.where(), [&] { return glob(pattern.folder(), pattern.text()); });
    std::erase_if(matches.files, [](const std::string& file) { return !mesh_format(file); });
    if (matches.files.empty()) {
        pattern.fail("matches no " + std::string(kMeshExtensions) + " file in " +
                     matches.folder.string());
    }
    return FileAxis{parameter.key(), path[1], matches.folder, std::move(matches.files)};
}

}  // namespace raymill
