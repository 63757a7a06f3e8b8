#include "export/export.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/commands.h"

namespace raymill {
namespace {

Outcome run_export(ExportOptions options) {
    options.load = [loader = open_loader({})](const LoadRequest& request) {
        return loader(request, {});
    };
    const ExportSummary summary = export_dataset(options);
    std::cerr << fmt::format("raymill: exported {} to {}\n", count_of(summary.frames, "frame"),
                             options.output.string());
    if (summary.failed == 0) return {};
    return {ExitCode::frames_failed,
            fmt::format("the export lacks {}; raymill status {} says why",
                        count_of(summary.failed, "failed frame"), options.dataset.string())};
}

}  // namespace

Command add_export_command(CLI::App& app) {
    const auto options = std::make_shared<ExportOptions>();
    CLI::App* parser =
        app.add_subcommand("export", "Write a dataset in a trainer's layout; needs no GPU");
    parser->add_option("DIR", options->dataset, "The dataset's folder")->required()->type_name("");
    const std::vector<std::string> formats = export_format_names();
    parser
        ->add_option("--format", options->format,
                     fmt::format("One of {}", fmt::join(formats, ", ")))
        ->required()
        ->check(CLI::IsMember(formats).description(""))
        ->type_name("FORMAT");
    parser->add_option("-o,--output", options->output, "A new or empty folder")
        ->required()
        ->type_name("OUT");
    parser
        ->add_option("--background", options->background,
                     "Blend over white, black or R,G,B, in sRGB from 0 to 1")
        ->type_name("COLOR");
    parser->add_option("--color", options->color, "Another colour pass, such as color_denoised")
        ->type_name("PASS");
    parser
        ->add_option("--masks", options->masks,
                     "For nerfstudio: instance (the default, if rendered), alpha or none")
        ->check(CLI::IsMember({"instance", "alpha", "none"}).description(""))
        ->type_name("FROM");
    parser
        ->add_option_function<std::string>(
            "--variants", [options](const std::string& ids) { options->variants = ids; },
            "Only these variants, as in 0-9,40")
        ->type_name("IDS");
    parser->add_option("--train", options->train, "Take this split as the one named train")
        ->type_name("SPLIT");
    parser
        ->add_option("--min-area", options->least_area,
                     "For coco and yolo: skip objects with fewer visible pixels")
        ->check(CLI::NonNegativeNumber.description(""))
        ->type_name("PIXELS");
    parser
        ->add_option("--min-visibility", options->least_visibility,
                     "For coco and yolo: skip objects with less of them visible, from 0 to 1")
        ->check([](const std::string& text) {
            const double share = parse_number<double>(text).value_or(-1);
            return share >= 0 && share <= 1 ? "" : "must be a number from 0 to 1";
        })
        ->type_name("SHARE");
    parser->add_option("--assets", options->assets, "For bop and trellis: where the meshes are now")
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
    add_asset_root_option(*parser, options->loading);
    parser->add_flag("--copy", options->copies, "Copy the images that would be linked");
    parser->add_flag("--partial", options->allows_missing, "Export even an unfinished dataset");
    parser->footer(
        "Examples:\n"
        "  raymill export out --format nerf -o lego\n"
        "  raymill export out --format colmap -o lego-splats --background white\n"
        "  raymill export out --format coco -o coco --min-area 50\n"
        "  raymill export out --format bop -o bop --assets /data/meshes");
    return single_process_command(parser, Scope::first_task,
                                  [options] { return run_export(*options); });
}

}  // namespace raymill
