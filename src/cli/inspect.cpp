#include "pipeline/inspect.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

Command add_inspect_command(CLI::App& app) {
    const auto file = std::make_shared<std::string>();
    const auto options = std::make_shared<LoadOptions>();
    CLI::App* parser = app.add_subcommand("inspect", "Print what a mesh file holds, as JSON");
    parser->add_option("FILE", *file, "A glTF, GLB, OBJ, PLY or STL file")
        ->required()
        ->type_name("");
    add_load_options(*parser, *options);
    parser->footer("Example:\n  raymill inspect chair.glb");
    return {parser, [file, options](Team& team) {
                return together(team, [&] {
                    if (team.is_leader()) print_line(inspect_asset(*file, *options));
                });
            }};
}

}  // namespace raymill
