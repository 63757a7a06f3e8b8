#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "pipeline/render_run.h"

namespace raymill {

Command add_render_command(CLI::App& app) {
    const auto options = std::make_shared<RenderOptions>();
    CLI::App* parser =
        app.add_subcommand("render", "Render what DIR lacks; the same command resumes");
    parser->add_option("-o,--output", options->output, "The dataset's folder")
        ->required()
        ->type_name("DIR");
    parser
        ->add_option("--device", options->device,
                     "auto (the default), cpu, cuda, cuda:2 or cuda:1,3")
        ->type_name("DEVICE");
    add_job_options(*parser, options->job);
    parser->add_flag("--retry-failed", options->retry_failed, "Try the frames that failed again");
    parser->footer(
        "Examples:\n"
        "  raymill render configs/cornell.json -o out\n"
        "  raymill render chair.glb -o out\n"
        "  raymill render job.json -o preview --frames 0-9 --set render.spp=16\n"
        "  mpirun -n 8 --bind-to none raymill render job.json -o out\n"
        "\n"
        "Exit codes: 0 done, 1 the run failed, 2 bad input, 3 some frames failed, 75 stopped on "
        "request.");
    return {parser, [options](Team& team) { return run_render(*options, team); }};
}

}  // namespace raymill
