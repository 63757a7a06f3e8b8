#include <fcntl.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <sstream>
#include <thread>

#include "base/socket_archive.h"
#include "cli/commands.h"
#include "cli/version.h"
#include "pipeline/fault_isolation.h"
#include "pipeline/stop_signals.h"

namespace raymill {
namespace {

class CommandLine {
  public:
    CommandLine(int argc, char** argv) {
        app_.set_version_flag("--version", version_text, "Print the version and the features");
        app_.require_subcommand(0, 1);
        for (const auto add : {add_render_command, add_plan_command, add_status_command,
                               add_merge_command, add_export_command, add_report_command,
                               add_devices_command, add_inspect_command, add_schema_command})
            commands_.push_back(add(app_));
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

    Launcher launcher() const {
        const bool is_alone = std::ranges::any_of(
            commands_, [](const Command& each) { return each.ignores_launcher(); });
        return is_alone ? Launcher() : detect_launcher();
    }

    Outcome run(Communicator& communicator) const {
        if (!refusal_.empty()) return {ExitCode::bad_input, refusal_};
        if (!answer_.view().empty()) {
            if (communicator.launched_rank() == 0) std::cout << answer_.view() << std::flush;
            return {};
        }
        for (const Command& command : commands_) {
            if (command.parser->parsed()) return command.run(communicator);
        }
        return {ExitCode::bad_input, "no command was given\n\n" + app_.help()};
    }

  private:
    CLI::App app_{"raymill path-traces JSON scenes into image datasets, on one GPU or a cluster.",
                  "raymill"};
    std::vector<Command> commands_;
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

void report(const Outcome& outcome, const Communicator& communicator) {
    if (!outcome.failed() || (!communicator.is_root() && outcome.is_orderly)) return;
    // Tasks without MPI all find the same bad job, unless their node lacks a file. So only the
    // first task of each node prints the error. The others wait for it, since srun may end all
    // tasks when one fails.
    if (outcome.code == ExitCode::bad_input && communicator.launcher().local_task > 0) {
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
    occupy_standard_descriptors();
    try {
        const std::string_view command = argc > 1 ? argv[1] : "";
        if (argc == 2 && command == kLoaderCommand) serve_loads();
        if (argc == 2 && command == kIsolationCommand) serve_isolated_frame();
        if (command == "render") catch_stop_signals();
        const CommandLine line(argc, argv);
        const std::unique_ptr<Communicator> communicator = join_communicator(line.launcher());
        const Outcome outcome = line.run(*communicator);
        report(outcome, *communicator);
        communicator->leave(static_cast<int>(outcome.code), outcome.is_orderly);
        return static_cast<int>(outcome.code);
    } catch (const SocketClosed&) {  // a helper's parent is gone
        return static_cast<int>(ExitCode::run_failed);
    } catch (const std::exception& error) {
        std::cerr << "raymill: error: " << error.what() << '\n';
        return static_cast<int>(ExitCode::run_failed);
    }
}
