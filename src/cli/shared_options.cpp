#include <CLI/CLI.hpp>

#include "base/text.h"
#include "cli/commands.h"

namespace raymill {

Command single_process_command(CLI::App* parser, Scope scope, const std::function<Outcome()>& run) {
    return {parser, scope, [run](Communicator& /*communicator*/) {
                Outcome outcome;
                const Outcome failure = attempt([&] { outcome = run(); });
                return failure.failed() ? failure : outcome;
            }};
}

void add_launcher_option(CLI::App& parser, LauncherChoice& choice) {
    static const std::map<std::string, LauncherChoice> choices = {
        {"auto", LauncherChoice::automatic},
        {"none", LauncherChoice::none},
        {"mpi", LauncherChoice::mpi},
        {"slurm", LauncherChoice::slurm}};
    parser
        .add_option_function<std::string>(
            "--launcher", [&choice](const std::string& name) { choice = choices.at(name); },
            "How this was started: auto (the default), none, mpi or slurm")
        ->check(CLI::IsMember({"auto", "none", "mpi", "slurm"}).description(""))
        ->type_name("KIND");
}

void add_load_options(CLI::App& parser, LoadOptions& options) {
    parser.add_flag("--strict", options.strict, "An asset fails if a texture of it is missing");
    add_asset_root_option(parser, options);
}

void add_asset_root_option(CLI::App& parser, LoadOptions& options) {
    parser.add_option("--asset-root", options.root, "Assets may refer to files anywhere below DIR")
        ->check(CLI::ExistingDirectory.description(""))
        ->type_name("DIR");
}

void add_device_option(CLI::App& parser, std::string& device) {
    parser.add_option("--device", device, "auto (the default), cpu, cuda, cuda:2 or cuda:1,3")
        ->type_name("DEVICE");
}

void add_size_option(CLI::App& parser, const std::string& name, std::uint64_t& bytes,
                     const std::string& help) {
    const auto take = [name, &bytes](const std::string& text) {
        bytes = parse_size(text).value_or(0);
        if (bytes < 16 << 20)
            throw CLI::ValidationError(name,
                                       excerpt(text) +
                                           " is not a usable size. Give one of 16M or more, such "
                                           "as 512M or 4G; a bare number means GiB, not bytes");
    };
    parser.add_option_function<std::string>(name, take, help)->type_name("SIZE");
}

void add_seconds_option(CLI::App& parser, const std::string& name, double& seconds,
                        const std::string& help) {
    const auto take = [name, &seconds](const std::string& text) {
        seconds = parse_number<double>(text).value_or(0);
        if (!(seconds >= 1))
            throw CLI::ValidationError(name, excerpt(text) + " is not a number of seconds, from 1");
    };
    parser
        .add_option_function<std::string>(
            name, take, help + " (default " + std::to_string(std::lround(seconds)) + ")")
        ->type_name("SECONDS");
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
    add_seconds_option(parser, "--load-timeout", request.limits.seconds,
                       "An asset fails if it takes longer to load");
    add_size_option(parser, "--load-memory", request.limits.bytes,
                    "An asset fails if it takes more memory to load");
}

}  // namespace raymill
