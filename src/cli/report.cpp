#include "export/report/report.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

Command add_report_command(CLI::App& app) {
    const auto options = std::make_shared<ReportOptions>();
    CLI::App* parser =
        app.add_subcommand("report", "Write one HTML page to look through a dataset");
    parser->add_option("DIR", options->dataset, "The dataset's folder")->required()->type_name("");
    parser->add_option("-o,--output", options->output, "The page; by default DIR/report.html")
        ->type_name("FILE");
    parser->add_option("--thumbnails", options->thumbnails, "How many frames to show (default 60)")
        ->check(CLI::Range(0, 2000).description(""))
        ->type_name("COUNT");
    parser->footer(
        "Examples:\n  raymill report out\n  raymill report out -o look.html --thumbnails 200");
    return single_process_command(parser, Scope::first_task, [options] {
        std::cerr << "raymill: wrote " + write_report(*options).string() + '\n';
        return Outcome();
    });
}

}  // namespace raymill
