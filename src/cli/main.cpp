#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <sstream>
#include <thread>

#include "base/socket_archive.h"
#include "cli/commands.h"
#include "cli/version.h"
#include "pipeline/fault_isolation.h"
#include "pipeline/log.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

int report(const Outcome& outcome) {
    if (outcome.failed())
        std::cerr << (outcome.code == ExitCode::stopped ? "raymill: " : "raymill: error: ") +
                         outcome.message + '\n';
    return static_cast<int>(outcome.code);
}

// Tasks without MPI all find the same bad job, unless their node lacks a file. So only the first
// task of each node prints the error. The others wait for it, since a launcher may end all tasks
// when one fails.
int report_once_on_node(const Outcome& outcome, const Launcher& launcher) {
    if (outcome.code != ExitCode::bad_input || launcher.local_task == 0 || launcher.tasks == 1)
        return report(outcome);
    std::this_thread::sleep_for(std::chrono::seconds(1));
    return static_cast<int>(outcome.code);
}

// The process keeps its place on the node, so that it still takes a GPU of its own.
std::unique_ptr<Communicator> leave_others(Communicator& communicator) {
    const Launcher alone{.in_slurm_job = communicator.launcher().in_slurm_job,
                         .local_task = communicator.local_rank(),
                         .local_tasks = communicator.local_size()};
    communicator.leave(0, true);
    return join_communicator(alone);
}

int run_together(const Command& command, const Launcher& launcher) {
    std::unique_ptr<Communicator> communicator;
    Outcome outcome = attempt([&] {
        communicator = join_communicator(launcher);
        if (command.is_independent(*communicator)) communicator = leave_others(*communicator);
    });
    if (outcome.failed()) return report_once_on_node(outcome, launcher);
    if (communicator->launched_rank() == 0 && !communicator->launcher().warning.empty())
        print_notice("warning: " + communicator->launcher().warning);
    outcome = command.run(*communicator);
    if (communicator->is_root() || !outcome.is_orderly)
        report_once_on_node(outcome, communicator->launcher());
    communicator->leave(static_cast<int>(outcome.code), outcome.is_orderly);
    return static_cast<int>(outcome.code);
}

int run_alone(const Command& command, const Launcher& launcher) {
    const bool has_ranks =
        launcher.kind == Launcher::Kind::mpirun || launcher.kind == Launcher::Kind::pmix;
    if (launcher.task == 0 || (command.scope == Scope::first_rank && !has_ranks))
        return report(command.run(*join_communicator({})));
    print_notice(fmt::format("task {} leaves {} to task 0; add --launcher none to run it here",
                             launcher.task, command.parser->get_name()));
    return 0;
}

class CommandLine {
  public:
    CommandLine(int argc, char** argv) {
        app_.set_version_flag("--version", version_text, "Print the version and the features");
        app_.require_subcommand(0, 1);
        for (const auto add : {add_render_command, add_plan_command, add_status_command,
                               add_merge_command, add_export_command, add_report_command,
                               add_devices_command, add_inspect_command, add_schema_command})
            add_launcher_option(*commands_.emplace_back(add(app_)).parser, choice_);
        app_.footer(
            "Examples:\n"
            "  raymill render chair.glb -o chair --set 'outputs.depth=[\"exr\"]'\n"
            "  raymill report chair\n"
            "  raymill export chair --format nerf -o chair-nerf\n"
            "  mpirun -n 8 --bind-to none raymill render job.json -o out\n"
            "\n"
            "raymill COMMAND --help gives a command's options.");
        try {
            app_.parse(argc, argv);
        } catch (const CLI::Success& request) {  // --help or --version
            app_.exit(request, answer_);
        } catch (const CLI::ParseError& error) {
            refusal_ = std::string(error.what()) + "; see raymill --help";
        }
    }

    // Returns the exit code.
    int run() const {
        if (!answer_.view().empty()) {
            std::cout << answer_.view() << std::flush;
            return 0;
        }
        const auto command = std::ranges::find_if(
            commands_, [](const Command& each) { return each.parser->parsed(); });
        const bool has_command = command != commands_.end();
        Launcher launcher;
        Outcome refusal = attempt([&] {
            if (!has_command || !command->ignores_launcher()) launcher = detect_launcher(choice_);
        });
        if (!has_command) refusal = {ExitCode::bad_input, "no command was given\n\n" + app_.help()};
        if (!refusal_.empty()) refusal = {ExitCode::bad_input, refusal_};
        if (has_command && command->scope != Scope::together)
            return refusal.failed() ? report(refusal) : run_alone(*command, launcher);
        return refusal.failed() ? report_once_on_node(refusal, launcher)
                                : run_together(*command, launcher);
    }

  private:
    CLI::App app_{"raymill path-traces JSON scenes into image datasets, on one GPU or a cluster.",
                  "raymill"};
    std::vector<Command> commands_;
    LauncherChoice choice_ = LauncherChoice::automatic;
    std::ostringstream answer_;
    std::string refusal_;
};

// Opens a placeholder for each standard descriptor that is closed. Otherwise the next file to be
// opened would take that number, and receive the output or the messages. Writing to a placeholder
// fails, as it should.
void occupy_standard_descriptors() {
    for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY);
    }
}

}  // namespace
}  // namespace raymill

int main(int argc, char** argv) {
    using namespace raymill;
    occupy_standard_descriptors();
    try {
        const std::string_view command = argc > 1 ? argv[1] : "";
        if (argc == 2 && command == kLoaderCommand) serve_loads();
        if (argc == 2 && command == kIsolationCommand) serve_isolated_frame();
        if (command == "render") catch_stop_signals();
        return CommandLine(argc, argv).run();
    } catch (const SocketClosed&) {  // a helper's parent is gone
        return static_cast<int>(ExitCode::run_failed);
    } catch (const std::exception& error) {
        std::cerr << "raymill: error: " << error.what() << '\n';
        return static_cast<int>(ExitCode::run_failed);
    }
}
