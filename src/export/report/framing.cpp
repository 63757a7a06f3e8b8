#include "export/report/framing.h"

#include <numbers>

namespace raymill {
namespace {

// Windows and open doors may leave this share of a room's box to the background.
constexpr double kMostBackgroundShare = 0.1;

// Returns a JSON value that may be one entry or a list of them as a list.
Json as_list(const Json& value) { return value.is_array() ? value : Json::array({value}); }

}  // namespace

FramingCheck::FramingCheck(const StoredDataset& dataset, const std::vector<StoredFrame>& frames)
    : dataset_(dataset) {
    for (const Json& set : as_list(dataset.header["job"].value("views", Json::array()))) {
        for (const Json& name : as_list(set.value("subject", Json::array())))
            named_subjects_[set.value("split", "train")].insert(name.get<std::string>());
    }
    // A vote over the frames tells a room from a subject that some cameras are too near to.
    std::map<std::string, int> votes;
    for (const StoredFrame& frame : frames) {
        if (!frame.has_boxes) continue;
        for (const StoredObject* subject : subjects_of(frame)) {
            if (subject->pixels > 0) votes[subject->name] += fills_view(frame, *subject) ? 1 : -1;
        }
    }
    for (const auto& [name, lead] : votes) {
        if (lead > 0) surroundings_.insert(name);
    }
}

std::vector<std::string> FramingCheck::faults_of(const StoredFrame& frame) const {
    if (!frame.has_boxes) return {};
    const std::vector<const StoredObject*> subjects = subjects_of(frame);
    const auto is_seen = [](const StoredObject* each) { return each->pixels > 0; };
    const bool shows_any =
        std::ranges::any_of(frame.objects, [&](const auto& each) { return is_seen(&each); });
    if (!shows_any || (!subjects.empty() && std::ranges::none_of(subjects, is_seen)))
        return {"empty"};
    // A panorama sees all round, so its edges cut nothing off.
    if (frame.lens.model == Projection::equirectangular) return {};
    // In a clip, some of a crowd are expected to come and go.
    if (dataset_.frames_per_clip() > 1 && subjects.size() > 1) return {};
    for (const StoredObject* subject : subjects) {
        if (is_seen(subject) && edges_touched(*subject) > 0 &&
            !surroundings_.contains(subject->name))
            return {"cut off"};
    }
    return {};
}

// The subjects are those that the job names. Otherwise they are the objects loaded from files, or a
// built-in shape if it is the only object. Other shapes are floors and walls.
std::vector<const StoredObject*> FramingCheck::subjects_of(const StoredFrame& frame) const {
    const auto named = named_subjects_.find(frame.split);
    std::vector<const StoredObject*> subjects;
    for (const StoredObject& each : frame.objects) {
        if (named != named_subjects_.end()
                ? named->second.contains(each.name)
                : frame.objects.size() == 1 || setting_of(each, "shape").is_null())
            subjects.push_back(&each);
    }
    return subjects;
}

Json FramingCheck::setting_of(const StoredObject& object, const char* key) const {
    const Json::json_pointer path = Json::json_pointer("/job/scene/objects") / object.name / key;
    return dataset_.header.contains(path) ? dataset_.header[path] : Json();
}

int FramingCheck::edges_touched(const StoredObject& object) const {
    const auto [x, y, width, height] = object.box;
    return static_cast<int>(
        std::ranges::count(std::array{x == 0, y == 0, x + width == dataset_.render.width,
                                      y + height == dataset_.render.height},
                           true));
}

// A dataset does not record a mesh's bounds, so this can be sure only of a solid shape or of a
// normalized mesh.
bool FramingCheck::is_seen_from_outside(const StoredFrame& frame,
                                        const StoredObject& object) const {
    const Double3 camera = frame.world_to_camera.inverse().position;
    if (const Json shape = setting_of(object, "shape"); shape == "cube" || shape == "sphere") {
        const Double3 local = object.to_world.inverse().point(camera);
        return std::max({std::abs(local.x), std::abs(local.y), std::abs(local.z)}) > 1;
    }
    if (setting_of(object, "normalize") != true) return false;
    double side = 0;
    for (const Json& scale : as_list(setting_of(object, "scale")))
        side = std::max(side, std::abs(scale.get<double>()));
    const auto [x, y, z] = setting_of(object, "position").get<std::array<double, 3>>();
    return length(camera - Double3{x, y, z}) > side * std::numbers::sqrt3 / 2;
}

// Other objects count towards the filling, because furniture hides parts of a room.
bool FramingCheck::fills_view(const StoredFrame& frame, const StoredObject& object) const {
    if (edges_touched(object) < 3 || is_seen_from_outside(frame, object)) return false;
    std::uint64_t covered = 0;
    for (const StoredObject& each : frame.objects) covered += each.pixels;
    return static_cast<double>(covered) >=
           (1 - kMostBackgroundShare) * object.box[2] * object.box[3];
}

}  // namespace raymill
