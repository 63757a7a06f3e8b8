#include "pipeline/plan.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

Command add_plan_command(CLI::App& app) {
    const auto options = std::make_shared<PlanOptions>();
    CLI::App* parser = app.add_subcommand("plan", "Print a JSON line for each frame; needs no GPU");
    add_job_options(*parser, options->job);
    parser->add_flag("--summary", options->summary_only,
                     "Print just the counts and the disk space, as JSON");
    parser
        ->add_option_function<std::string>(
            "--scene", [options](const std::string& id) { options->scene = id; },
            "Print a job that renders just this frame")
        ->excludes("--summary")
        ->excludes("--frames")
        ->type_name("ID");
    parser
        ->add_option("-o,--output", options->dataset,
                     "Take the file lists that this dataset has kept")
        ->type_name("DIR");
    parser->footer(
        "Examples:\n"
        "  raymill plan job.json --summary\n"
        "  raymill plan job.json --frames 0-9\n"
        "  raymill plan job.json --scene 31 > frame31.json");
    return {parser, [options](Team& team) { return run_plan(*options, team); }};
}

}  // namespace raymill
