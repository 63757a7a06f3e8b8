#include "python/given_cameras.h"

#include "job/format/grammar.h"
#include "job/sampling/view_sampler.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

// Returns the number of axes that one value of the rule has.
std::size_t rank_of(const Rule& general) {
    const Rule& rule = alternative_for(general, Json::array());
    return rule.kind == Rule::Kind::list ? 1 + rank_of(rule.parts[0]) : 0;
}

// Takes the next numbers as nested lists of this shape.
Json take_numbers(const double*& next, std::span<const std::size_t> shape) {
    if (shape.empty()) return *next++;
    Json list = Json::array();
    for (std::size_t i = 0; i < shape[0]; ++i) list.push_back(take_numbers(next, shape.subspan(1)));
    return list;
}

const Rule& rule_of_camera_key(const std::string& key) {
    if (const Rule* rule = rule_within(still_camera_rule(), key)) return *rule;
    throw InputError("cameras." + key + ": unknown key" +
                     suggestion(key, field_names(camera_rule())));
}

}  // namespace

GivenCameras::GivenCameras(const CallerValues& cameras, std::optional<std::size_t> scenes)
    : count_(scenes.value_or(1)) {
    sources_.add_file({}, "values");
    std::string counted_by = scenes ? "values" : "";
    const auto count_views = [&](const std::string& key, std::size_t count) {
        if (!counted_by.empty() && count != count_)
            throw InputError(fmt::format("cameras.{}: has {} views, but {} has {}", key, count,
                                         counted_by, count_));
        count_ = count;
        counted_by = "cameras." + key;
    };
    for (const auto& [key, text] : cameras.texts) {
        rule_of_camera_key(key);
        if (text != "null") shared_[key] = parse_json(text);
        if (text.starts_with('[')) count_views(key, shared_[key].size());
        if (text.starts_with('[')) listed_.push_back(key);
    }
    for (const auto& [key, array] : cameras.arrays) {
        const std::size_t rank = rank_of(rule_of_camera_key(key));
        if (array.shape.size() == rank) {
            const auto* next = static_cast<const double*>(array.address.data);
            shared_[key] = take_numbers(next, array.shape);
            continue;
        }
        if (array.shape.size() != rank + 1) {
            throw InputError(
                fmt::format("cameras.{}: must have {} axes, or {} with a leading axis of views, "
                            "and not the shape [{}]",
                            key, rank, rank + 1, fmt::join(array.shape, ", ")));
        }
        count_views(key, array.shape[0]);
        by_view_[key] = array;
    }
    const Rule lens = rule::record(lens_fields());
    for (const auto& entry : shared_.items())
        has_pose_ = has_pose_ || find_field(lens, entry.key()) == nullptr;
    for (const auto& entry : by_view_)
        has_pose_ = has_pose_ || find_field(lens, entry.first) == nullptr;
}

Json GivenCameras::keys_of(std::size_t view) const {
    Json json = shared_;
    for (const std::string& key : listed_) json[key] = shared_[key][view];
    for (const auto& [key, array] : by_view_) {
        const double* next =
            static_cast<const double*>(array.address.data) + view * (array.size() / count_);
        json[key] = take_numbers(next, std::span(array.shape).subspan(1));
    }
    return json;
}

CameraDescription GivenCameras::camera(std::size_t view, const Json& keys,
                                       const CameraDescription& fallback, const Json& fallback_json,
                                       const RenderSettings& render,
                                       const SceneMeasure& measure) const {
    if (empty()) return fallback;
    try {
        const Json json = check(still_camera_rule(), keys, {"cameras"}, sources_);
        const JobNode own(json, {"cameras"}, sources_);
        const JobNode inherited = own.with(fallback_json);
        const std::vector<std::string> subject;
        const CameraDefaults defaults = measured_defaults(measure, subject);
        return read_camera(has_pose_ ? own : inherited, {inherited, own}, defaults, render);
    } catch (const InputError& error) {
        const std::string_view message = error.what();
        const std::string_view cause =
            message.substr(message.find(' ') + 1);  // without the source's name
        throw InputError(by_view_.empty() ? std::string(cause)
                                          : fmt::format("{} (in view {})", cause, view));
    }
}

}  // namespace raymill
