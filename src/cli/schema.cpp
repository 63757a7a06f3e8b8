#include "job/schema/schema.h"

#include <CLI/CLI.hpp>

#include "cli/commands.h"

namespace raymill {

Command add_schema_command(CLI::App& app) {
    const auto kind = std::make_shared<std::string>();
    CLI::App* parser = app.add_subcommand("schema", "Print the JSON Schema of job or scene files");
    parser->add_option("KIND", *kind, "job or scene")
        ->required()
        ->check(CLI::IsMember({"job", "scene"}).description(""))
        ->type_name("");
    parser->footer("Example:\n  raymill schema job > job.schema.json");
    return single_process_command(parser, Scope::first_rank, [kind] {
        print_line(*kind == "job" ? job_schema() : scene_schema());
        return Outcome();
    });
}

}  // namespace raymill
