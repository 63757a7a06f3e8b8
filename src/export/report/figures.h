// Computes the report's tables and plots, as the JSON that page.js draws.
#pragma once

#include "export/report/sample.h"

namespace raymill {

// Returns one histogram for each parameter, or for each component of a vector parameter.
Json parameter_histograms(const std::vector<StoredFrame>& frames);

Json camera_positions(const std::vector<StoredFrame>& frames);

// Returns a row for each device of each rank.
Json worker_rates(const RecordSample& sample);

// Lists the problems, starting with those that affect the most frames.
Json problem_table(const std::map<std::string, FrameSet>& problems);

}  // namespace raymill
