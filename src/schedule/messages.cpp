#include "schedule/messages.h"

#include "base/json.h"

namespace raymill {

void to_json(Json& json, const FrameSet& set) { json = set.to_string(); }
void from_json(const Json& json, FrameSet& set) { set = FrameSet::parse(json.get<std::string>()); }

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageTimings, devices, gpus, rays, rendering, awaiting_loads,
                                   awaiting_encoders, awaiting_disk)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankStatus, assignments_seen, finished, returned, rendered,
                                   wanted, spare, is_idle, is_stopping, has_ended, is_stuck,
                                   has_withdrawn, failure, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Assignment, granted, recall, end, exit_code)

std::string RankStatus::to_text() const {
    return Json(*this).dump(-1, ' ', false, Json::error_handler_t::replace);
}
RankStatus RankStatus::parse(const std::string& text) {
    return Json::parse(text).get<RankStatus>();
}

std::string Assignment::to_text() const { return Json(*this).dump(); }
Assignment Assignment::parse(const std::string& text) {
    return Json::parse(text).get<Assignment>();
}

}  // namespace raymill
