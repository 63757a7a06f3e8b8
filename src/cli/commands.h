#pragma once

#include <CLI/App.hpp>
#include <functional>

#include "pipeline/job_request.h"
#include "pipeline/outcome.h"

namespace raymill {

struct Command {
    CLI::App* parser;
    std::function<Outcome(Team&)> run;
};

Command add_render_command(CLI::App& app);
Command add_plan_command(CLI::App& app);
Command add_inspect_command(CLI::App& app);
Command add_schema_command(CLI::App& app);

void add_load_options(CLI::App& parser, LoadOptions& options);

// JOB, --frames, --set and the load options.
void add_job_options(CLI::App& parser, JobRequest& request);

}  // namespace raymill
