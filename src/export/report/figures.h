// The report's tables and plots, as the JSON that page.js draws.
#pragma once

#include "export/report/sample.h"

namespace raymill {

// One for each parameter, or each component of a vector.
Json parameter_histograms(const std::vector<StoredFrame>& frames);

Json camera_positions(const std::vector<StoredFrame>& frames);

// A row for each device of each rank.
Json worker_rates(const RecordSample& sample);

// Those with the most frames first.
Json problem_table(const std::map<std::string, FrameSet>& problems);

}  // namespace raymill
