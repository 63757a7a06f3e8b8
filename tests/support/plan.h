#pragma once

#include <nlohmann/json.hpp>

#include "job/sampling/planner.h"
#include "support/check.h"

namespace raymill::test {

// The job of this text, which names no file that has to be there.
Job job_from(const std::string& json, const std::vector<std::string>& overrides = {});

// With its camera.
FrameDescription describe_frame(const Job& job, std::uint64_t id, const SceneMeasure& measure = {});

// What a parameter is in each frame.
std::vector<nlohmann::json> values_of(const Job& job, const std::string& parameter);

}  // namespace raymill::test
