#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

void add_load_options(CLI::App& parser, LoadOptions& options) {
    parser.add_flag("--strict", options.strict, "An asset fails if a texture of it is missing");
    parser.add_option("--asset-root", options.root, "Assets may refer to files anywhere below DIR")
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
}

void add_job_options(CLI::App& parser, JobRequest& request) {
    parser.add_option("JOB", request.file, "A job, a scene, a mesh file or a folder of meshes")
        ->required()
        ->type_name("");
    parser
        .add_option_function<std::string>(
            "--frames", [&request](const std::string& ids) { request.frames = ids; },
            "Only these frames, as in 0-9,40")
        ->type_name("IDS");
    // Bound to a vector, CLI11 would split a JSON list at its commas.
    parser.add_option("--set")
        ->description("Override a key of the job; may be repeated")
        ->take_all()
        ->type_name("PATH=VALUE");
    parser.callback([&parser, &request] { request.overrides = parser["--set"]->results(); });
    add_load_options(parser, request.loading);
}

}  // namespace raymill
