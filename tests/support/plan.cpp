#include "support/plan.h"

#include "support/files.h"

namespace raymill::test {

Job job_from(const std::string& json, const std::vector<std::string>& overrides) {
    const Scratch scratch;
    return load_job(scratch.write("job.json", json), overrides);
}

FrameDescription describe_frame(const Job& job, std::uint64_t id, const SceneMeasure& measure) {
    PlannedFrame planned = Planner(job).plan(id);
    planned.frame.camera = planned.camera(measure);
    return planned.frame;
}

std::vector<nlohmann::json> values_of(const Job& job, const std::string& parameter) {
    Planner planner(job);
    std::vector<nlohmann::json> values;
    for (std::uint64_t id = 0; id < job.frame_count(); ++id)
        values.push_back(nlohmann::json::parse(planner.plan(id).frame.parameters).at(parameter));
    return values;
}

}  // namespace raymill::test
