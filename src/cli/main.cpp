#include <CLI/CLI.hpp>
#include <iostream>

#include "base/version.h"
#include "cli/commands.h"

namespace raymill {
namespace {

Outcome run(int argc, char** argv, Team& team) {
    CLI::App app("raymill path-traces JSON scenes into image datasets, on one GPU or a cluster.",
                 "raymill");
    app.set_version_flag("--version", std::string("raymill ") + kVersion + "\nCUDA: " + kCudaBuild);
    app.require_subcommand(0, 1);
    const std::vector<Command> commands = {add_render_command(app), add_plan_command(app),
                                           add_inspect_command(app), add_schema_command(app)};
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {  // --help or --version
        if (team.is_leader()) app.exit(request);
        return {};
    } catch (const CLI::ParseError& error) {
        return {ExitCode::bad_input, std::string(error.what()) + "; see raymill --help"};
    }
    for (const Command& command : commands) {
        if (command.parser->parsed()) return command.run(team);
    }
    return {ExitCode::bad_input, "no command was given\n\n" + app.help()};
}

}  // namespace
}  // namespace raymill

int main(int argc, char** argv) {
    using raymill::ExitCode;
    try {
        const std::unique_ptr<raymill::Team> team = raymill::join_team();
        const raymill::Outcome outcome = raymill::run(argc, argv, *team);
        if (outcome.failed() && team->is_leader()) {
            const std::string start =
                outcome.code == ExitCode::stopped ? "raymill: " : "raymill: error: ";
            std::cerr << start + outcome.message + '\n';
        }
        return static_cast<int>(outcome.code);
    } catch (const std::exception& error) {
        std::cerr << "raymill: error: " << error.what() << '\n';
        return static_cast<int>(ExitCode::run_failed);
    }
}
