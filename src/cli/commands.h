#pragma once

#include <CLI/App.hpp>
#include <functional>

#include "pipeline/outcome.h"

namespace raymill {

struct Command {
    CLI::App* parser;
    std::function<Outcome(Team&)> run;
};

Command add_render_command(CLI::App& app);

}  // namespace raymill
