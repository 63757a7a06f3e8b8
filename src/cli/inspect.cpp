#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>
#include <string>

#include "assets/asset.h"
#include "base/error.h"
#include "base/file.h"
#include "cli/commands.h"
#include "loader/prepared_asset.h"

namespace raymill {
namespace {

using Findings = nlohmann::ordered_json;

Findings triple(Double3 v) { return {v.x + 0.0, v.y + 0.0, v.z + 0.0}; }

Findings describe(const MaterialSpec& material, const AssetContents& asset) {
    Findings report = {{"name", material.name}};
    Findings textures = Findings::object();
    for (const PropertyInfo& info : kProperties) {
        const MaterialSpec::Input& input = material[info.property];
        const char* name =
            info.property == Property::roughness && material.glossiness ? "glossiness" : info.name;
        if (info.kind == PropertyInfo::Kind::color) report[name] = triple(input.factor);
        if (info.kind == PropertyInfo::Kind::number) report[name] = input.factor.x;
        if (!input.texture) continue;
        const ByteImage& image = *asset.images[input.texture->image];
        textures[name] = {{"width", image.width}, {"height", image.height}};
    }
    report["ior"] = material.ior;
    report["alpha_cutoff"] = material.alpha_cutoff ? Findings(*material.alpha_cutoff) : Findings();
    report["attenuation_color"] = triple(material.attenuation_color);
    report["attenuation_distance"] = material.attenuation_distance;
    report["thin"] = material.thin;
    report["double_sided"] = material.double_sided;
    report["unlit"] = material.unlit;
    report["vertex_colors"] = material.vertex_colors;
    report["textures"] = textures;
    return report;
}

// They are read apart, since their files would change the checksum of a still object.
Findings list_animations(const std::filesystem::path& file, LoadOptions options) {
    options.animations = true;
    options.materials = false;
    const LoadedFile loaded = open_loader({})({.path = file, .options = options}, {});
    Findings list = Findings::array();
    for (const auto& [name, seconds] : std::get<PreparedAsset>(loaded).animations)
        list.push_back({{"name", name}, {"seconds", std::round(seconds * 1e6) / 1e6}});
    return list;
}

std::string inspect_asset(const std::filesystem::path& file, const LoadOptions& options) {
    return in_context(file.string(), [&] {
        const LoadedFile loaded =
            open_loader({})({.path = file, .options = options, .needs = {.parts = true}}, {});
        const auto& asset = std::get<PreparedAsset>(loaded);
        Findings report = {
            {"file", file.string()},
            {"checksum", checksum_text(asset.hash)},
            {"triangles", asset.filed_triangles},
            {"bounds", {triple(asset.bounds.low), triple(asset.bounds.high)}},
            {"lights", asset.lights.size()},
            {"materials", Findings::array()},
            {"parts", asset.part_names},
            {"animations",
             asset.animations.empty() ? Findings::array() : list_animations(file, options)},
            {"warnings", asset.warnings}};
        for (const MaterialSpec& material : asset.materials)
            report["materials"].push_back(describe(material, asset));
        return report.dump(-1, ' ', false, Findings::error_handler_t::replace);
    });
}

}  // namespace

Command add_inspect_command(CLI::App& app) {
    const auto file = std::make_shared<std::string>();
    const auto options = std::make_shared<LoadOptions>();
    CLI::App* parser = app.add_subcommand("inspect", "Print what a mesh file holds, as JSON");
    parser->add_option("FILE", *file, "A glTF, GLB, OBJ, PLY, STL, OFF, FBX or DAE file")
        ->required()
        ->type_name("");
    add_load_options(*parser, *options);
    parser->footer("Example:\n  raymill inspect chair.glb");
    return single_process_command(parser, Scope::first_rank, [file, options] {
        print_line(inspect_asset(*file, *options));
        return Outcome();
    });
}

}  // namespace raymill
