#include "job/format/material_folder.h"

#include <fmt/core.h>

#include <regex>
#include <set>

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "job/lists/glob.h"

namespace raymill {
namespace {

struct MapKind {
    std::string_view name;
    Property property;
    std::uint8_t channel = 0;
    bool is_green_down = false;
};

// For each property, an earlier name is preferred. A bare "normal" is from before ambientCG had
// both conventions, and is DirectX's.
constexpr auto kMapKinds = std::to_array<MapKind>({
    {"color", Property::base_color},
    {"basecolor", Property::base_color},
    {"base_color", Property::base_color},
    {"diff", Property::base_color},
    {"diffuse", Property::base_color},
    {"albedo", Property::base_color},
    {"col", Property::base_color},
    {"coll", Property::base_color},
    {"roughness", Property::roughness},
    {"rough", Property::roughness},
    {"arm", Property::roughness, 1},
    {"orm", Property::roughness, 1},
    {"metalness", Property::metallic},
    {"metallic", Property::metallic},
    {"metal", Property::metallic},
    {"arm", Property::metallic, 2},
    {"orm", Property::metallic, 2},
    {"normalgl", Property::normal},
    {"normal_gl", Property::normal},
    {"normal_opengl", Property::normal},
    {"nor_gl", Property::normal},
    {"nor", Property::normal},
    {"normaldx", Property::normal, 0, true},
    {"normal_dx", Property::normal, 0, true},
    {"normal_directx", Property::normal, 0, true},
    {"nor_dx", Property::normal, 0, true},
    {"normal", Property::normal, 0, true},
    {"opacity", Property::opacity},
    {"alpha", Property::opacity},
    {"emission", Property::emission},
    {"emissive", Property::emission},
});

// A file's name, taken apart as in "wood_floor_", "diff" and the 2 of "_2k".
struct MapName {
    std::string file, asset, kind;
    int size = 0;
};

// Poly Haven's archives keep the maps in "textures".
std::vector<std::string> files_in(const std::filesystem::path& folder) {
    std::vector<std::string> files = Glob(folder, "*").find().files;
    std::ranges::move(Glob(folder, "[tT]extures/*").find().files, std::back_inserter(files));
    return files;
}

std::vector<MapName> map_names_of(const std::vector<std::string>& files) {
    static const std::regex pattern(
        R"(((?:.*?[-_ /])??)(base_color|nor(?:mal)?_(?:gl|dx|opengl|directx)|[a-z]+))"
        R"((?:_?\d{1,2})?(?:[-_ ](\d{1,3})k)?\.(?:png|jpe?g|webp|tga|exr))");
    std::vector<MapName> names;
    for (const std::string& file : files) {
        const std::string lower = lowercase(file);
        if (std::smatch match; std::regex_match(lower, match, pattern))
            names.push_back({file, match[1], match[2], match[3].matched ? std::stoi(match[3]) : 0});
    }
    std::ranges::stable_sort(names, {}, &MapName::size);
    return names;
}

[[noreturn]] void refuse_folder(const std::vector<std::string>& files) {
    throw InputError(fmt::format(
        "has no colour map, which is a PNG, JPEG, WebP, TGA or EXR file with a name like "
        "Wood049_1K-JPG_Color.jpg or wood_floor_diff_1k.jpg; {}",
        files.empty() ? "it holds no file, and other folders within it are not searched"
                      : "it holds " + brief(std::set(files.begin(), files.end()))));
}

void warn_of_unused_files(const std::vector<std::string>& files, const std::vector<MapName>& names,
                          const MapName& color, MaterialFolder& found) {
    const auto other = std::ranges::find_if(names, [&](const MapName& name) {
        return name.kind == color.kind && name.asset != color.asset;
    });
    if (other != names.end())
        found.warnings.emplace(Property::base_color,
                               "its folder also holds " + brief(other->file) +
                                   ", which is not used; give each material its own folder");
    for (const MapKind& kind : kMapKinds) {
        if (found.maps.contains(kind.property) || found.warnings.contains(kind.property)) continue;
        const auto unused = std::ranges::find_if(files, [&](const std::string& file) {
            const std::string lower = lowercase(file);
            return lower.starts_with(color.asset + std::string(kind.name));
        });
        if (unused == files.end()) continue;
        found.warnings.emplace(kind.property,
                               fmt::format("its folder gives no {} map, because the name or the "
                                           "format of {} is not recognised",
                                           info_of(kind.property).name, brief(*unused)));
    }
}

}  // namespace

// The colour map decides which asset and which size the other maps are of. That also leaves out a
// preview such as "rusty_metal.png".
MaterialFolder find_material_maps(const std::filesystem::path& folder) {
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
        throw InputError(std::filesystem::exists(folder, ignored) ? "is not a folder"
                                                                  : "there is no such folder");
    const std::vector<std::string> files = files_in(folder);
    const std::vector<MapName> names = map_names_of(files);
    MaterialFolder found;
    const MapName* color = nullptr;
    for (const MapKind& kind : kMapKinds) {
        if (color == nullptr && kind.property != Property::base_color) break;
        const MapName* best = nullptr;
        for (const MapName& name : names) {
            if (name.kind != kind.name || (color != nullptr && name.asset != color->asset))
                continue;
            if (best == nullptr ||
                (color != nullptr && best->size != color->size && name.size == color->size))
                best = &name;
        }
        if (best == nullptr) continue;
        found.maps.emplace(kind.property, FolderMap{best->file, kind.channel, kind.is_green_down});
        if (color == nullptr) color = best;
    }
    if (color == nullptr) refuse_folder(files);
    warn_of_unused_files(files, names, *color, found);
    return found;
}

}  // namespace raymill
