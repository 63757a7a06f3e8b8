#include "job/format/material_folder.h"

#include <regex>

#include "base/error.h"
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
    {"diff", Property::base_color},
    {"diffuse", Property::base_color},
    {"albedo", Property::base_color},
    {"col", Property::base_color},
    {"roughness", Property::roughness},
    {"rough", Property::roughness},
    {"arm", Property::roughness, 1},
    {"metalness", Property::metallic},
    {"metallic", Property::metallic},
    {"metal", Property::metallic},
    {"arm", Property::metallic, 2},
    {"normalgl", Property::normal},
    {"nor_gl", Property::normal},
    {"nor", Property::normal},
    {"normaldx", Property::normal, 0, true},
    {"nor_dx", Property::normal, 0, true},
    {"normal", Property::normal, 0, true},
    {"opacity", Property::opacity},
    {"alpha", Property::opacity},
    {"emission", Property::emission},
});

// A file's name, taken apart as in "wood_floor", "diff" and "_2k".
struct MapName {
    std::string file, asset, kind, size;
};

// Poly Haven's archives keep the maps in "textures".
std::vector<MapName> map_names_in(const std::filesystem::path& folder) {
    static const std::regex pattern(
        R"(((?:.*?[_/])??)(nor_gl|nor_dx|[a-z]+)(?:_?\d{1,2})?(_\d+k)?\.(?:png|jpe?g|webp|tga|exr))");
    std::vector<MapName> names;
    for (const char* files : {"*", "[tT]extures/*"}) {
        for (const std::string& file : Glob(folder, files).find().files) {
            const std::string lower = lowercase(file);
            if (std::smatch match; std::regex_match(lower, match, pattern))
                names.push_back({file, match[1], match[2], match[3]});
        }
    }
    return names;
}

}  // namespace

// The colour map decides which asset and which size the other maps are of. That also leaves out a
// preview such as "rusty_metal.png".
std::map<Property, FolderMap> find_material_maps(const std::filesystem::path& folder) {
    if (std::error_code ignored; !std::filesystem::is_directory(folder, ignored))
        throw InputError("is not a folder");
    const std::vector<MapName> names = map_names_in(folder);
    std::map<Property, FolderMap> maps;
    const MapName* color = nullptr;
    for (const MapKind& kind : kMapKinds) {
        if (color == nullptr && kind.property != Property::base_color)
            throw InputError(
                "has no colour map; its name must end as in Wood049_1K-JPG_Color.jpg or "
                "wood_floor_diff_1k.jpg");
        const MapName* best = nullptr;
        for (const MapName& name : names) {
            if (name.kind != kind.name || (color != nullptr && name.asset != color->asset))
                continue;
            if (best == nullptr ||
                (color != nullptr && best->size != color->size && name.size == color->size))
                best = &name;
        }
        if (best == nullptr) continue;
        maps.emplace(kind.property, FolderMap{best->file, kind.channel, kind.is_green_down});
        if (color == nullptr) color = best;
    }
    return maps;
}

}  // namespace raymill
