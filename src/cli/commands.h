#pragma once

#include <CLI/App.hpp>
#include <functional>

#include "pipeline/job_request.h"
#include "pipeline/outcome.h"

namespace raymill {

// Says which of a launcher's processes run a command.
enum class Scope {
    together,    // All do, as ranks of one communicator. No other scope starts MPI.
    first_task,  // Only the first does, because the command is about the whole dataset.
    first_rank,  // Under an MPI launcher only the first does, and otherwise each does on its own.
};

struct Command {
    CLI::App* parser;
    Scope scope;
    std::function<Outcome(Communicator&)> run;
    std::function<bool()> ignores_launcher = [] { return false; };
    // Every process calls this. True means that it has work of its own, which it must not share.
    std::function<bool(Communicator&)> is_independent = [](Communicator&) { return false; };
};

// Makes a command that needs no other process. An exception from `run` becomes the outcome.
Command single_process_command(CLI::App* parser, Scope scope, const std::function<Outcome()>& run);

Command add_render_command(CLI::App& app);
Command add_plan_command(CLI::App& app);
Command add_status_command(CLI::App& app);
Command add_merge_command(CLI::App& app);
Command add_export_command(CLI::App& app);
Command add_report_command(CLI::App& app);
Command add_devices_command(CLI::App& app);
Command add_inspect_command(CLI::App& app);
Command add_schema_command(CLI::App& app);

void add_load_options(CLI::App& parser, LoadOptions& options);
void add_asset_root_option(CLI::App& parser, LoadOptions& options);

void add_launcher_option(CLI::App& parser, LauncherChoice& choice);
void add_device_option(CLI::App& parser, std::string& device);
void add_size_option(CLI::App& parser, const std::string& name, std::uint64_t& bytes,
                     const std::string& help);
void add_seconds_option(CLI::App& parser, const std::string& name, double& seconds,
                        const std::string& help);

// Adds JOB, --frames, --set and the load options.
void add_job_options(CLI::App& parser, JobRequest& request);

}  // namespace raymill
