#include <CLI/CLI.hpp>
#include <iostream>
#include <thread>

#include "base/version.h"
#include "base/wire.h"
#include "cli/commands.h"
#include "pipeline/fault_trial.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

Outcome run(int argc, char** argv, Team& team) {
    CLI::App app("raymill path-traces JSON scenes into image datasets, on one GPU or a cluster.",
                 "raymill");
    app.set_version_flag("--version", std::string("raymill ") + kVersion + "\nCUDA: " + kCudaBuild);
    app.require_subcommand(0, 1);
    const std::vector<Command> commands = {add_render_command(app),  add_plan_command(app),
                                           add_status_command(app),  add_merge_command(app),
                                           add_devices_command(app), add_inspect_command(app),
                                           add_schema_command(app)};
    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {  // --help or --version
        if (team.launched_rank() == 0) app.exit(request);
        return {};
    } catch (const CLI::ParseError& error) {
        return {ExitCode::bad_input, std::string(error.what()) + "; see raymill --help"};
    }
    for (const Command& command : commands) {
        if (command.parser->parsed()) return command.run(team);
    }
    return {ExitCode::bad_input, "no command was given\n\n" + app.help()};
}

void report(const Outcome& outcome, const Team& team) {
    if (!outcome.failed() || (!team.is_leader() && outcome.is_orderly)) return;
    // Tasks without MPI all find the same bad job, unless their node lacks a file. So the first of
    // each node speaks, and the others give it time to, since srun may end all when one fails.
    if (outcome.code == ExitCode::bad_input && team.launch().local_task > 0) {
        std::this_thread::sleep_for(std::chrono::seconds(1));
        return;
    }
    std::cerr << (outcome.code == ExitCode::stopped ? "raymill: " : "raymill: error: ") +
                     outcome.message + '\n';
}

}  // namespace
}  // namespace raymill

int main(int argc, char** argv) {
    using namespace raymill;
    try {
        const std::string_view command = argc > 1 ? argv[1] : "";
        if (argc == 2 && command == LoaderProcess::kCommand) serve_loads();
        if (argc == 2 && command == kTrialCommand) serve_trial();
        if (command == "render") catch_stop_signals();
        const std::unique_ptr<Team> team = join_team(this_launch());
        const Outcome outcome = run(argc, argv, *team);
        report(outcome, *team);
        team->leave(static_cast<int>(outcome.code), outcome.is_orderly);
        return static_cast<int>(outcome.code);
    } catch (const WireClosed&) {  // a helper's parent is gone
        return static_cast<int>(ExitCode::run_failed);
    } catch (const std::exception& error) {
        std::cerr << "raymill: error: " << error.what() << '\n';
        return static_cast<int>(ExitCode::run_failed);
    }
}
