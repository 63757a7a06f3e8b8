#include "pipeline/devices.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

Command add_devices_command(CLI::App& app) {
    const auto device = std::make_shared<std::string>("auto");
    CLI::App* parser =
        app.add_subcommand("devices", "Print the device, host and cores that each rank would take");
    add_device_option(*parser, *device);
    const CLI::Option* json =
        parser->add_flag("--json")->description("Print a line of JSON for each rank");
    parser->footer("Example:\n  srun --mpi=pmix raymill devices");
    return {parser, Scope::together, [device, json](Communicator& communicator) {
                return run_devices(*device, json->count() > 0, communicator);
            }};
}

}  // namespace raymill
