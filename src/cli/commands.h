#pragma once

#include <CLI/App.hpp>
#include <functional>

#include "assets/asset.h"
#include "pipeline/outcome.h"

namespace raymill {

struct Command {
    CLI::App* parser;
    std::function<Outcome(Team&)> run;
};

Command add_render_command(CLI::App& app);
Command add_inspect_command(CLI::App& app);

inline void add_load_options(CLI::App& parser, LoadOptions& options) {
    parser.add_flag("--strict", options.strict, "An asset fails if a texture of it is missing");
    parser.add_option("--asset-root", options.root, "Assets may refer to files anywhere below DIR")
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
}

}  // namespace raymill
