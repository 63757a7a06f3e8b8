#include "dataset/header.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/version.h"
#include "dataset/disk.h"
#include "dataset/kept_lists.h"

#include "job/format/identity.h"
#include "job/sampling/compiled_job.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

Json conventions(const RenderSettings& render) {
    return {{"world", "right-handed, +Z up"},
            {"angles", "degrees"},
            {"matrices", "lists of rows; they multiply column vectors"},
            {"pixels", "(0, 0) is top left, and its centre is (0.5, 0.5)"},
            {"world_to_camera", "OpenCV axes: x right, y down, z forward"},
            {"camera_to_world_opengl", "x right, y up, looking down -z"},
            {"color.exr", "linear Rec.709, premultiplied alpha"},
            {"color.png",
             render.background ? "sRGB, blended over render.background" : "sRGB, straight alpha"},
            {"color.jpg", "sRGB, blended over render.background, or else over black"},
            {"filtered passes", "weighted by coverage, and 0 on the background"},
            {"labels", "from one ray through the pixel centre, and 0 on the background"},
            {"depth", "z along the camera's axis; in a PNG, value * depth_scale"},
            {"distance", "the length of the ray; in a PNG, value * depth_scale"},
            {"normal", "world space, facing the camera; in a PNG, (n + 1) / 2"},
            {"normal_camera", "normal in the camera's OpenGL axes: x right, y up, z to the viewer"},
            {"nocs", "(point in the object's file - box centre) / box diagonal + 0.5"},
            {"part", "the id of the part within its object, from 1 in the byte order of the names"},
            {"bbox", "[x, y, width, height] of the visible pixels"},
            {"amodal_bbox", "bbox of the object alone, on a canvas of 3 x 3 images"}};
}

// Returns the folders that the names of the job's meshes start from, for the exports that load
// them.
std::set<std::string> mesh_folders(const Job& job) {
    std::set<std::string> folders;
    const auto add = [&](const fs::path& folder) {
        folders.insert((fs::absolute(folder / ".")).lexically_normal());
    };
    for (const JobNode& object : job.compiled->root()["scene"]["objects"].entries()) {
        if (object.has("file")) add(object["file"].folder());
    }
    for (const Parameter& parameter : job.compiled->parameters) {
        if (parameter.path[0] == "objects" && parameter.entries &&
            (parameter.path.size() <= 2 || parameter.names_file))
            add(parameter.folder);
    }
    return folders;
}

Json make_header(const Job& job, const InputHashes& inputs) {
    Json header = {
        {"version", kDatasetVersion},       {"raymill", kVersion},
        {"job", Json::parse(job.resolved)}, {"inputs", Json::object()},
        {"categories", Json::array()},      {"conventions", conventions(job.render)},
        {"frames", job.frame_count()},      {"manifests", manifest_names(job.frame_count())}};
    for (const auto& [key, hash] : inputs) header["inputs"][key] = checksum_text(hash);
    for (const auto& [key, hash] : job.camera_files) header["inputs"][key] = checksum_text(hash);
    for (const auto& [name, list] : job.lists)
        header["inputs"][to_string(KeyPath{"parameters", name})] =
            checksum_text(list.entries->hash());
    header["lists"] = describe_lists(job.lists);
    if (const Layout layout = Layout::of(job); layout.is_packed()) {
        header["tars"] = {{"frames", layout.frames_per_tar},
                          {"stride", layout.order.stride},
                          {"assets", layout.order.assets},
                          {"span", layout.order.span}};
    }
    // Without groups, the objects are those that the job names.
    if (!job.compiled->groups.empty())
        header["objects"] = job.compiled->root()["scene"]["objects"].keys();
    if (const std::set<std::string> folders = mesh_folders(job); !folders.empty())
        header["mesh_folders"] = folders;
    header["depth_scale"] = job.render.depth_scale;
    for (const auto& [id, name] : job.categories)
        header["categories"].push_back({{"id", id}, {"name", name}});
    return header;
}

fs::path write_temporary(const fs::path& path, const Json& header, const std::string& worker) {
    fs::path temporary = temporary_path(path, worker);
    write_whole(temporary, header.dump(1, ' ', false, Json::error_handler_t::replace) + '\n');
    return temporary;
}

void create_header(const fs::path& path, const Json& header, const std::string& worker) {
    const fs::path temporary = write_temporary(path, header, worker);
    // Unlike a rename, a link fails if another process was first. Some file systems have no links.
    if (link(temporary.c_str(), path.c_str()) != 0 && !fs::exists(path)) publish(temporary, path);
    discard(temporary);
    sync_folder(path.parent_path());
}

void check_same_job(const Json& stored, const Json& header) {
    std::optional<std::string> difference = first_difference(stored["job"], header["job"]);
    for (const auto& input : header["inputs"].items()) {
        if (difference) break;
        if (!stored["inputs"].contains(input.key()) ||
            stored["inputs"][input.key()] != input.value()) {
            difference = input.key().starts_with("parameters")
                             ? input.key() + " matches other files"
                             : "the file that " + input.key() +
                                   " names has other contents, or uses a texture that was not read "
                                   "when the dataset began";
        }
    }
    if (difference) {
        throw InputError("the folder holds a different job: " + *difference +
                         ". Render to another folder");
    }
}

// Writes the job's mended lists into the stored header. Returns false if that changes nothing.
bool take_mended_lists(Json& stored, const Json& header, const FileLists& lists) {
    bool has_changed = false;
    for (const auto& [name, list] : lists) {
        const std::string key = to_string(KeyPath{"parameters", name});
        if (!list.replaces || !stored["inputs"].contains(key) ||
            stored["inputs"][key] != checksum_text(*list.replaces))
            continue;
        stored["inputs"][key] = header["inputs"][key];
        stored["lists"][name] = header["lists"][name];
        stored["categories"] = header["categories"];
        has_changed = true;
    }
    return has_changed;
}

Json renderer_json(const RendererVersion& renderer) {
    return {{"model", renderer.model}, {"build", renderer.build}};
}

RendererVersion renderer_of(const Json& json) {
    return {json.value("model", "?"), json.value("build", "?")};
}

// Returns the renderer that the dataset was started with.
Json check_same_renderer(const Json& stored, const Opening& opening) {
    Json first =
        stored.value("renderer", renderer_json(opening.of_first_frame.value_or(opening.renderer)));
    if (opening.allows_mixed || first == renderer_json(opening.renderer)) return first;
    // The command that started a dataset with an earlier release must still resume it.
    const RendererVersion earlier = renderer_of(first);
    if (earlier.is_earlier_release() && earlier.model == opening.renderer.model) return first;
    throw InputError(
        fmt::format("the dataset was started with raymill {} on {}, and this is raymill {} on {}. "
                    "Their images can differ slightly; to go on all the same, add --allow-mixed",
                    earlier.build, earlier.model, opening.renderer.build, opening.renderer.model));
}

}  // namespace

Json read_header(const fs::path& path) {
    Json stored = parse_json(read_file(path));
    if (!stored.contains("version") || !stored.contains("job") || !stored.contains("inputs")) {
        throw InputError("is not the header of a raymill dataset");
    }
    if (stored["version"] != kDatasetVersion) {
        throw InputError(
            fmt::format("has format version {}, but this raymill reads only version {}",
                        brief(stored["version"]), kDatasetVersion));
    }
    return stored;
}

RendererVersion open_dataset(const fs::path& folder, const Job& job, const Opening& opening) {
    const fs::path path = folder / kHeaderFile;
    const std::string worker = new_worker_id();
    Json header = make_header(job, opening.inputs);
    header["renderer"] = renderer_json(opening.renderer);
    if (fs::exists(folder) && !fs::is_directory(folder)) {
        throw InputError(folder.string() + ": is a file; the output must be a folder");
    }
    // Check for frames before checking for the header. A process that starts at the same time
    // writes its header first, so its frames are never seen without one.
    const bool has_frames =
        fs::exists(folder / kJournalFolder) || fs::exists(folder / manifest_name(0));
    if (!fs::exists(path)) {
        if (has_frames) {
            throw InputError(
                fmt::format("{}: has journals or a manifest but no {}, so its job is "
                            "unknown. Render to another folder",
                            folder.string(), kHeaderFile));
        }
        make_folders(folder);
        keep_lists(folder, job.lists, worker);
        create_header(path, header, worker);
    }
    std::optional<Json> mended;
    const auto stored_draws = [&] {
        return in_context(path.string(), [&] {
            Json stored = read_header(path);
            if (take_mended_lists(stored, header, job.lists)) mended = stored;
            check_same_job(stored, header);
            header["renderer"] = check_same_renderer(stored, opening);
            return stored["job"].value("draws", std::uint64_t{1});
        });
    };
    std::uint64_t draws = stored_draws();
    keep_lists(folder, job.lists, worker);
    if (mended) {
        publish(write_temporary(path, *mended, worker), path);
        sync_folder(folder);
    }
    for (; job.draws > draws; draws = stored_draws()) {
        publish(write_temporary(path, header, worker), path);
        sync_folder(folder);
    }
    return renderer_of(header["renderer"]);
}

Layout read_layout(const fs::path& folder) {
    const fs::path path = folder / kHeaderFile;
    if (!fs::exists(path))
        throw InputError(folder.string() + ": holds no dataset: there is no " + kHeaderFile);
    return in_context(path.string(), [&] {
        const Json stored = read_header(path);
        const auto count = [&](const std::string& pointer) {
            const Json value = stored.value(Json::json_pointer(pointer), Json());
            if (!value.is_number_unsigned() || value == 0)
                throw InputError(pointer.substr(1) + " must be a count, not " + brief(value));
            return value.get<std::uint64_t>();
        };
        Layout layout{count("/frames"), settings_of_stored_job(stored["job"]).outputs, {}};
        if (!stored.contains("tars")) return layout;
        layout.frames_per_tar = count("/tars/frames");
        layout.order = {count("/tars/stride"), count("/tars/assets"), count("/tars/span")};
        if (layout.order.span % layout.order.assets != 0)
            throw InputError("tars/span must be a multiple of tars/assets");
        return layout;
    });
}

}  // namespace raymill
