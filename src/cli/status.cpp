#include "pipeline/status.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

Command add_status_command(CLI::App& app) {
    const auto options = std::make_shared<StatusOptions>();
    CLI::App* parser = app.add_subcommand("status", "Count the done, failed and missing frames");
    parser->add_option("DIR", options->dataset, "The dataset's folder")->required()->type_name("");
    parser->add_flag("--json", options->as_json, "Print it as JSON");
    parser->add_flag("--verify", options->verify,
                     "Read every file, and exit with 3 if any is damaged");
    parser->add_flag("--mark", options->mark, "Have the next render redo the damaged frames")
        ->needs("--verify");
    parser->footer("Example:\n  raymill status out --verify --mark");
    return {parser, [options](Team& team) { return run_status(*options, team); }};
}

Command add_merge_command(CLI::App& app) {
    const auto dataset = std::make_shared<std::filesystem::path>();
    CLI::App* parser =
        app.add_subcommand("merge", "Write the manifest of the frames finished so far");
    parser->add_option("DIR", *dataset, "The dataset's folder")->required()->type_name("");
    parser->footer("Example:\n  raymill merge out");
    return {parser, [dataset](Team& team) { return run_merge(*dataset, team); }};
}

}  // namespace raymill
