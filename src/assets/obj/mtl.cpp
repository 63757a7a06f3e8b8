#include "assets/obj/mtl.h"

#include <fmt/core.h>

#include "assets/obj/statements.h"
#include "assets/obj/texture_statement.h"
#include "base/error.h"
#include "image/texture_guess.h"

namespace raymill {
namespace {

// A grey Kd below this value darkens its texture enough to deserve a warning.
constexpr double kDarkestPlainTint = 0.75;

std::optional<Double3> color_of(const std::map<std::string, std::string>& statements,
                                const char* keyword) {
    const auto found = statements.find(keyword);
    if (found == statements.end()) return std::nullopt;
    std::string value = found->second.substr(0, found->second.find('#'));
    // Exporters that follow the locale write decimal commas. If the value also has points, its
    // commas are separators.
    std::replace(value.begin(), value.end(), ',', value.find('.') == std::string::npos ? '.' : ' ');
    std::string_view text = value;
    if (text.starts_with("xyz") || text.starts_with("-halo")) take_word(text);
    const std::vector<double> numbers = take_numbers(text);
    if (numbers.empty()) return std::nullopt;
    return numbers.size() == 3 ? Double3{numbers[0], numbers[1], numbers[2]}
                               : Double3{numbers[0], numbers[0], numbers[0]};
}

bool is_grey(Double3 color) { return color.x == color.y && color.y == color.z; }

// Phong's numbers are read as Blender writes them, and the PBR extension's numbers override them.
MaterialSpec read_numbers(const std::map<std::string, std::string>& statements) {
    const auto get = [&](const char* keyword) { return color_of(statements, keyword); };
    MaterialSpec material;
    if (const auto exponent = get("ns"))
        material.set(Property::roughness, 1 - std::sqrt(std::max(exponent->x, 0.0) / 1000));
    const double illumination = get("illum").value_or(Double3{2}).x;
    const double highlight = get("ks") ? 2 * largest(*get("ks")) : (get("pr") ? 1 : 0);
    material.set(Property::specular, illumination < 2 && !get("pr") ? 0 : highlight);
    if (const auto index = get("ni"); index && index->x > 1) material.ior = std::min(index->x, 5.0);
    // Tr is 1 - d, but MeshLab and others write "Tr 1" for opaque.
    if (const auto clear = get("tr"); clear && clear->x < 1)
        material.set(Property::opacity, 1 - clear->x);
    for (const auto& [keyword, property] : {std::pair{"kd", Property::base_color},
                                            {"ke", Property::emission},
                                            {"d", Property::opacity},
                                            {"pr", Property::roughness},
                                            {"pm", Property::metallic},
                                            {"ps", Property::sheen_color},
                                            {"pc", Property::clearcoat},
                                            {"pcr", Property::clearcoat_roughness}}) {
        const auto value = get(keyword);
        if (!value) continue;
        material.set(property, property == Property::base_color && largest(*value) > 10
                                   ? *value * (1.0 / 255)
                                   : *value);
    }
    // Blender writes a metal as model 3, or as model 6 if it is also transparent, and puts the
    // metallic value into all three numbers of Ka. Other programs' glass has a Tf instead.
    const std::optional<Double3> ambient = get("ka");
    if (ambient && is_grey(*ambient) && !get("pm") &&
        (illumination == 3 || (illumination == 6 && !get("tf"))))
        material.set(Property::metallic, ambient->x);
    // Otherwise models 6 and 7 refract, and their transparency is that of glass, not of a cut-out.
    if (illumination == 7 || (illumination == 6 && material[Property::metallic].factor.x == 0)) {
        material.set(Property::transmission, 1 - material[Property::opacity].factor.x);
        material.set(Property::opacity, 1);
    }
    // "d 0" says invisible, and "Tr 0" says opaque. Only the second is ever meant.
    if (get("d") == Double3{} && get("tr") == Double3{}) material.set(Property::opacity, 1);
    material.double_sided = true;  // OBJ has no one-sided faces
    return material;
}

}  // namespace

void MaterialLibrary::load(std::string_view names) {
    // Spaces may be within one name or between several. If neither reading finds a file, as when
    // both files were renamed, the library with the OBJ file's own stem is tried.
    std::vector<std::vector<std::string>> readings = {
        {parse_texture(names, {}).file}, {}, {files_.main().stem().string() + ".mtl"}};
    for (std::string_view word = take_word(names); !word.empty(); word = take_word(names))
        readings[1].emplace_back(word);
    std::string fault;
    for (const std::vector<std::string>& reading : readings) {
        bool found = false;
        std::vector<std::string> faults;
        for (const std::string& name : reading) {
            std::string text;
            try {
                text = files_.read(name);
            } catch (const InputError& error) {
                faults.emplace_back(error.what());
                continue;
            }
            in_context("material library " + name, [&] { parse(name, text); });
            found = true;
            try {
                refuse_other_text(text, "MTL", {"newmtl", "ka", "kd", "map_kd"});
            } catch (const InputError& error) {
                faults.push_back(name + ": " + error.what());
                lost_library_ = true;
            }
        }
        if (fault.empty() && !faults.empty()) fault = faults[0];
        if (!found) continue;
        for (const std::string& each : faults)
            files_.report_loss("material library " + each, asset_);
        return;
    }
    lost_library_ = true;
    files_.report_loss("material library " + fault, asset_);
}

void MaterialLibrary::parse(const std::string& name, std::string_view text) {
    std::string path = name;
    std::replace(path.begin(), path.end(), '\\', '/');
    Definition* current = nullptr;
    for (Statements statement(text); statement.next();) {
        const std::string keyword = lowercase(statement.keyword());
        if (keyword == "newmtl") {
            current = &definitions_[std::string(statement.rest())];
            *current = {std::filesystem::path(path).parent_path(), {}};
        } else if (current != nullptr) {
            current->statements[keyword] = statement.rest();
        }
    }
}

MaterialSpec MaterialLibrary::convert(const Definition& definition) {
    MaterialSpec material = read_numbers(definition.statements);
    for (const char* keyword : {"kd", "ke", "ks", "ns", "d"}) {
        if (!definition.statements.contains(keyword) || color_of(definition.statements, keyword))
            continue;
        asset_.warn("ignored " + excerpt(keyword + (' ' + definition.statements.at(keyword))) +
                    " in a material library");
    }
    // If two keywords set one property, the later in this list wins. Blender writes its
    // roughness map as map_Ns, and its metallic map as refl or map_refl. Ambient, highlight and
    // displacement maps are ignored, because raymill's material has no such inputs.
    for (const auto& [keyword, property] : {std::pair{"map_kd", Property::base_color},
                                            {"map_ke", Property::emission},
                                            {"map_d", Property::opacity},
                                            {"map_ns", Property::roughness},
                                            {"refl", Property::metallic},
                                            {"map_refl", Property::metallic},
                                            {"map_pr", Property::roughness},
                                            {"map_pm", Property::metallic},
                                            {"map_ps", Property::sheen_color},
                                            {"bump", Property::normal},
                                            {"map_bump", Property::normal},
                                            {"map_kn", Property::normal},
                                            {"norm", Property::normal}}) {
        const auto found = definition.statements.find(keyword);
        if (found == definition.statements.end()) continue;
        const bool is_color = info_of(property).kind == PropertyInfo::Kind::color;
        TextureStatement texture = parse_texture(
            found->second,
            {.channel = property == Property::opacity ? TextureUse::kAlphaOrRed : std::uint8_t{0},
             .srgb = is_color});
        if (texture.file.empty() || texture.file == ".") continue;
        if (property == Property::metallic && texture.has_type) continue;
        texture.use.image = images_.add_file(definition.folder / texture.file);
        material[property].texture = texture.use;
        // A colour multiplies its map, unless it is left out or black, as exporters leave it.
        const std::optional<Double3> factor =
            is_color ? color_of(definition.statements, keyword + std::string_view("map_").size())
                     : std::nullopt;
        if (!factor || largest(*factor) <= 0) {
            material.set(property, property == Property::normal ? texture.bump_scale : 1);
        }
    }
    return material;
}

void MaterialLibrary::interpret_images(MaterialSpec& material, const Definition& definition) {
    // Where such a map could not be read, the number that it replaced counts again.
    const MaterialSpec numbers = read_numbers(definition.statements);
    for (const Property property : {Property::roughness, Property::metallic}) {
        if (!material[property].texture) material[property] = numbers[property];
    }
    ambiguous_images_.interpret(material);
    const std::optional<TextureUse>& color = material[Property::base_color].texture;
    if (const Double3 tint = material[Property::base_color].factor;
        color && is_grey(tint) && tint.x < kDarkestPlainTint) {
        asset_.warn(fmt::format("Kd {:g} darkens the texture beside it, and may be just the "
                                "exporter's default, as 0.4 "
                                "is trimesh's; for the texture alone, use --set "
                                "scene.objects.subject.material_overrides.base_color.factor=1, "
                                "with the object's name "
                                "for subject",
                                tint.x),
                    Remedy::set_base_color);
    }
}

// Some exporters write the transparency where the opacity belongs. Nobody means a whole object to
// be invisible.
void MaterialLibrary::reveal_if_all_dissolved() {
    const auto is_dissolved = [](const MaterialSpec& material) {
        return material[Property::opacity].factor.x == 0;
    };
    if (!std::ranges::all_of(asset_.materials, is_dissolved)) return;
    for (MaterialSpec& material : asset_.materials) material.set(Property::opacity, 1);
    asset_.warn(
        "every material has d 0, which would make the object invisible, so it is taken as opaque; "
        "write d 1 in the material library",
        Remedy::set_opacity);
}

void MaterialLibrary::resolve(const std::vector<std::string>& names, bool vertex_colors) {
    std::vector<const Definition*> sources;  // for each material, or null
    for (const std::string& name : names) {
        // If the libraries define only one material, faces that name no material get that one.
        const auto found = name.empty() && definitions_.size() == 1 ? definitions_.begin()
                                                                    : definitions_.find(name);
        sources.push_back(found == definitions_.end() ? nullptr : &found->second);
        if (found == definitions_.end()) {
            if (!name.empty() && !lost_library_)
                asset_.warn("material " + excerpt(name) + " is not defined");
            asset_.materials.push_back(plain_material(vertex_colors));
            continue;
        }
        asset_.materials.push_back(convert(found->second));
        asset_.materials.back().name = found->first;
    }
    images_.decode_into(asset_);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        MaterialSpec& material = asset_.materials[i];
        if (sources[i] != nullptr) interpret_images(material, *sources[i]);
        // Scans often have their colour both in the vertices and in a texture, and the product
        // would be too dark.
        material.vertex_colors = vertex_colors && !material[Property::base_color].texture;
    }
    reveal_if_all_dissolved();
}

}  // namespace raymill
