#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "pipeline/agreement.h"
#include "pipeline/render_run.h"

namespace raymill {

Command add_render_command(CLI::App& app) {
    const auto options = std::make_shared<RenderOptions>();
    CLI::App* parser =
        app.add_subcommand("render", "Render what DIR lacks; the same command resumes");
    const CLI::Option* output =
        parser
            ->add_option("-o,--output", options->output,
                         "The dataset's folder; or -, for a tar stream on standard output")
            ->required()
            ->type_name("DIR");
    add_device_option(*parser, options->device);
    parser
        ->add_option_function<std::string>(
            "--shard", [options](const std::string& text) { options->shard = text; },
            "Part I, from 0, of N; for job arrays")
        ->type_name("I/N");
    add_size_option(*parser, "--gpu-memory", options->gpu_bytes,
                    "The most to use of each GPU, as in 4G");
    add_size_option(*parser, "--cache", options->cache_bytes,
                    "The most memory for loaded assets, as in 2G (default: a fair share)");
    add_job_options(*parser, options->job);
    parser->add_flag("--retry-failed", options->retry_failed, "Try the frames that failed again");
    parser->add_flag("--allow-mixed", options->allow_mixed,
                     "Go on with another device model, version or changed assets");
    add_seconds_option(*parser, "--timeout", options->timeout_seconds,
                       "Give up on a silent rank, GPU or disk");
    parser->footer(
        "Examples:\n"
        "  raymill render configs/cornell.json -o out\n"
        "  raymill render chair.glb -o out\n"
        "  raymill render job.json -o preview --frames 0-9 --set render.spp=16\n"
        "  mpirun -n 8 --bind-to none raymill render job.json -o out\n"
        "  srun raymill render job.json -o out --shard $SLURM_ARRAY_TASK_ID/8\n"
        "  raymill render job.json -o - --device cuda:3 | python train.py\n"
        "\n"
        "Exit codes: 0 done, 1 the run failed, 2 bad input, 3 some frames failed, 75 stopped on "
        "request.");
    return {parser, Scope::together,
            [options](Communicator& communicator) { return run_render(*options, communicator); },
            // A stream ignores the launcher's variables, which describe the trainer. The option's
            // raw text is available even if the other arguments did not parse.
            [output] { return std::ranges::count(output->results(), "-") > 0; },
            [options](Communicator& communicator) {
                return has_own_selection(communicator, *options);
            }};
}

}  // namespace raymill
