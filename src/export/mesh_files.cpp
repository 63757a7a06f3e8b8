#include "export/mesh_files.h"

#include <fmt/core.h>

#include "assets/shapes.h"
#include "base/error.h"
#include "base/file.h"
#include "job/schema/key_path.h"
#include "job/stored_objects.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

constexpr std::array<std::string_view, 3> kShapeNames = {"rectangle", "cube", "sphere"};

// Many collections give every mesh the same file name, and loading them all would take hours.
constexpr std::size_t kMostNamesakes = 16;

MaterialEdits revealing_edits(const Json& overrides) {
    MaterialEdits edits;
    if (overrides.contains("opacity")) {
        const double opacity =
            overrides["opacity"].is_number() ? overrides["opacity"].get<double>() : 1;
        edits[Property::opacity] = InputEdit{.factor = {opacity, opacity, opacity}};
    }
    if (overrides.value("alpha_cutoff", Json()).is_number())
        edits.alpha_cutoff = overrides["alpha_cutoff"];
    if (overrides.contains("vertex_colors")) edits.vertex_colors = overrides["vertex_colors"];
    return edits;
}

// As in a job, a plain name wins over a pattern.
PrepareOptions left_out_parts(const Json& parts) {
    PrepareOptions needs;
    for (const auto& entry : parts.items()) {
        if (entry.value().contains("enabled"))
            needs.rules.push_back({FaceRule::Scope::part,
                                   entry.key(),
                                   {.is_left_out = entry.value()["enabled"] == false}});
    }
    std::stable_partition(needs.rules.begin(), needs.rules.end(),
                          [](const FaceRule& rule) { return is_part_pattern(rule.name); });
    return needs;
}

std::size_t common_tail(const fs::path& a, const fs::path& b) {
    const std::string &first = a.native(), &second = b.native();
    return static_cast<std::size_t>(
        std::mismatch(first.rbegin(), first.rend(), second.rbegin(), second.rend()).first -
        first.rbegin());
}

}  // namespace

std::string ObjectMesh::name() const {
    return file.empty() ? "a " + std::string(kShapeNames[static_cast<std::size_t>(shape)]) : file;
}

std::vector<ObjectMesh> meshes_of(const StoredDataset& dataset, const StoredFrame& frame) {
    std::vector<std::string> names(frame.objects.size());
    std::ranges::transform(frame.objects, names.begin(), &StoredObject::name);
    const auto entries = stored_object_entries(dataset.header["job"], frame.parameters, names);
    std::vector<ObjectMesh> meshes;
    for (const StoredObject& object : frame.objects) {
        const Json& entry = entries.at(object.name);
        ObjectMesh& mesh = meshes.emplace_back(ObjectMesh{&object, entry.value("file", "")});
        for (std::size_t i = 0; i < kShapeNames.size(); ++i) {
            if (entry.value("shape", "") == kShapeNames[i]) mesh.shape = static_cast<Shape>(i);
        }
        // The second of two files with one name has its key after it.
        const std::string key = to_string(KeyPath{"scene", "objects", object.name, "file"});
        for (const std::string& name : {mesh.file, mesh.file + " (" + key + ")"}) {
            if (frame.inputs.contains(name)) mesh.checksum = frame.inputs.at(name);
        }
        if (entry.contains("up")) mesh.y_up = entry["up"] == "y";
        mesh.is_animated = entry.contains("animation");
        mesh.is_bare = entry.contains("material");
        mesh.is_background = entry.value("shadow_catcher", false);
        mesh.overrides = revealing_edits(entry.value("material_overrides", Json::object()));
        mesh.needs = left_out_parts(entry.value("parts", Json::object()));
    }
    return meshes;
}

MeshFiles::MeshFiles(const ExportSource& source) : options_(source.options) {
    if (!options_.assets.empty()) folders_.push_back(options_.assets);
    for (const Json& folder : source.dataset.header.value("mesh_folders", Json::array()))
        folders_.emplace_back(folder.get<std::string>());
    // An earlier release recorded only where its lists were.
    for (const Json& list : source.dataset.header.value("lists", Json::object())) {
        const std::string pattern = list.value("source", "");
        folders_.push_back(fs::path(pattern.substr(0, pattern.find_first_of("*?["))).parent_path());
    }
    folders_.emplace_back(".");
}

std::vector<fs::path> MeshFiles::search(const fs::path& name) const {
    if (options_.assets.empty()) return {};
    std::call_once(is_indexed_, [&] {
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(
                 options_.assets, fs::directory_options::skip_permission_denied))
            index_.emplace(entry.path().filename(), entry.path());
    });
    std::vector<fs::path> found;
    for (auto [at, end] = index_.equal_range(name.filename()); at != end; ++at)
        found.push_back(at->second);
    std::ranges::stable_sort(found, std::greater(),
                             [&](const fs::path& each) { return common_tail(each, name); });
    found.resize(std::min(found.size(), kMostNamesakes));
    return found;
}

FoundMesh MeshFiles::load(const ObjectMesh& mesh) const {
    if (mesh.file.empty()) return {{}, prepare_asset(Asset::of(make_shape(mesh.shape)), {})};
    if (mesh.is_animated)
        throw InputError(fmt::format(
            R"({}: the object with the mesh {} has an "animation", but the {} format has one fixed mesh for each)",
            options_.dataset.string(), mesh.file, options_.format));
    std::optional<FoundMesh> found;
    std::string fault;
    // A job that is a folder lets its meshes refer to any file within it.
    const auto matches = [&](const fs::path& path, const fs::path& folder) {
        std::error_code ignored;
        if (!fs::is_regular_file(path, ignored)) return false;
        std::string cause = "it, or a file that it refers to, has changed since it was rendered";
        for (const fs::path& job_folder : {fs::path(), folder}) {
            LoadRequest request{.path = path, .options = options_.loading, .needs = mesh.needs};
            request.options.materials = !mesh.is_bare;
            request.options.job_folder = job_folder;
            try {
                found = {path, std::get<PreparedAsset>(options_.load(request))};
                if (checksum_text(found->asset.hash) == mesh.checksum) return true;
            } catch (const InputError& error) {
                cause = error.what();
            }
        }
        if (fault.empty()) fault = path.string() + ": " + cause;
        return false;
    };

    std::string slashed = mesh.file;
    std::ranges::replace(slashed, '\\', '/');
    const bool is_found =
        std::ranges::any_of(folders_,
                            [&](const fs::path& folder) {
                                return matches(folder / mesh.file, folder) ||
                                       (slashed != mesh.file && matches(folder / slashed, folder));
                            }) ||
        std::ranges::any_of(search(slashed),
                            [&](const fs::path& path) { return matches(path, options_.assets); });
    if (is_found) return std::move(found.value());
    if (!fault.empty())
        throw InputError(fault +
                         ". Name the folder of the rendered meshes with --assets DIR, and give the "
                         "render's --asset-root, if it had one");
    throw InputError(fmt::format(
        "{}: the {} format needs the mesh {}, which is not {}. Name the folder that holds it with "
        "--assets DIR",
        options_.dataset.string(), options_.format, mesh.file,
        options_.assets.empty() ? "where it was rendered from"
                                : "below " + options_.assets.string()));
}

}  // namespace raymill
