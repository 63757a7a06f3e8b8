#include "job/sampling/view_sampler.h"

#include <numbers>
#include <set>

#include "job/format/grammar.h"
#include "job/lists/read_entries.h"
#include "job/schema/check.h"

namespace raymill {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

std::function<Json(std::uint64_t)> read_view_distribution(const JobNode& node, const Rule& target) {
    if (!node.has("choice")) {
        return [draw = read_distribution(node, target)](std::uint64_t key) {
            return draw(key).json();
        };
    }
    for (const JobNode& entry : node["choice"].entries())
        check(target, entry.json(), entry.path(), entry.sources());
    const auto entries = read_entries(node["choice"], {}, nullptr).list.entries;
    return [entries, choose = read_choice(node, *entries)](std::uint64_t key) {
        return entries->value(choose(key, 0));
    };
}

// Mirrors the index's binary digits about the radix point (the van der Corput sequence).
double radical_inverse(std::uint64_t index) {
    double value = 0;
    for (int digit = 1; index > 0; index /= 2, ++digit)
        value += std::ldexp(static_cast<double>(index % 2), -digit);
    return value;
}

double between(double low, double high, double share) {
    return std::clamp(low + (high - low) * share, low, high);
}

}  // namespace

CameraDefaults measured_defaults(const SceneMeasure& measure,
                                 const std::vector<std::string>& subject) {
    CameraDefaults defaults;
    defaults.subject_radius = [&](Double3 center) {
        return measure.radius ? measure.radius(center, subject) : 1;
    };
    defaults.center_of_object = [&](const JobNode& name) {
        // A dry run has no scene, and takes a point at which no camera stands.
        if (!measure.center) return Double3{std::numbers::pi, std::numbers::e, 0};
        const std::optional<Double3> center = measure.center(name.text());
        if (!center)
            name.fail("the object " + brief(name.json()) + " is not in this frame's scene");
        return *center;
    };
    return defaults;
}

ViewSampler::ViewSampler(const std::optional<JobNode>& set, const JobNode& scene,
                         const ObjectGroups& groups, Job& job)
    : set_{kDefaultSplit, job.splits.empty() ? kDefaultSplit : "", 1},
      node_(set),
      objects_(scene["objects"]),
      groups_(&groups) {
    if (!set) return;
    const JobNode& node = *set;
    sampler_ = node["sampler"].text();
    if (node.has("split")) set_.name = set_.split = node["split"].text();
    if (node.has("name")) set_.name = node["name"].text();
    if (node.has("file")) {
        const InputFile file = node["file"].file();
        node.exclude("file", "distance");
        if (node["roll"].json() != 0) node.fail(R"("file" and "roll" cannot be given together)");
        file_ = std::make_shared<NerfCameras>(file, job.render);
        job.camera_files["views." + set_.name + ".file"] = file_->hash();
        set_.count = file_->size();
    } else {
        set_.count = node.has("cameras") ? node["cameras"].json().size() : node["count"].integer();
    }
    if (node.has("subject")) {
        const JobNode names = node["subject"];
        for (const JobNode& name : names.json().is_array() ? names.entries() : std::vector{names})
            subject_.push_back(read_object_name(name, objects_, groups));
    }
    read_values(node, job);
    if (node.has("below_horizon")) read_below_horizon(node["below_horizon"]);
}

void ViewSampler::read_values(const JobNode& node, const Job& job) {
    const std::vector<std::string> axes = job.axis_names();
    per_ = read_per(node, axes, {std::vector<bool>(axes.size(), true), true});
    per_.view = true;
    for (const JobNode& value : node.entries()) {
        const Rule* target = rule_within(camera_rule(), value.key());
        if (target == nullptr) continue;
        if (value.json().is_object()) {
            Dependence per = per_;
            // All views of an orbit share one starting azimuth.
            per.view = sampler_ != "orbit" || value.key() != "azimuth";
            drawn_.push_back(
                {value.key(), read_view_distribution(value, *target), read_per(value, axes, per)});
            continue;
        }
        fixed_[value.key()] = value.json();
        const bool is_range = value.json().is_array() && target->kind == Rule::Kind::number;
        if (is_range && value.pair()[0] > value.pair()[1])
            value.fail("must be [low, high]; a range across 0 is written as [-30, 30]");
    }
}

void ViewSampler::read_below_horizon(const JobNode& node) {
    const auto range = fixed_.find("elevation");
    if (range == fixed_.end() || !range->second.is_array() || range->second[0] >= 0 ||
        range->second[1] <= 0)
        node.fail(R"(needs an "elevation" that is a range across 0, such as [-90, 90])");
    below_horizon_ = node.number();
}

bool ViewSampler::ignores(const std::string& camera_key) const {
    if (!node_) return false;
    const bool is_scale = camera_key == "fov_x" || camera_key == "K" || camera_key == "ortho_width";
    return find_field(rule::record(lens_fields()), camera_key) == nullptr ||
           node_->has(camera_key) ||
           (is_scale && (node_->has("fov_x") || node_->has("K") || node_->has("ortho_width")));
}

std::optional<JobNode> ViewSampler::file_frame_without_lens() const {
    if (!file_ || ignores("fov_x") || ignores("model")) return std::nullopt;
    for (std::size_t i = 0; i < file_->size(); ++i) {
        if (const JobNode frame = (*file_)[i]; !frame.has("model")) return frame;
    }
    return std::nullopt;
}

// Equal areas of a sphere have equal spans of azimuth and of the sine of the elevation.
void ViewSampler::place_on_sphere(const FrameKeys& keys, Json& values) const {
    const auto index = static_cast<double>(keys.index);
    const auto count = static_cast<double>(set_.count);
    Json& elevation = values["elevation"];
    Json& azimuth = values["azimuth"];
    if (sampler_ == "orbit") {
        azimuth = azimuth.get<double>() + 360 * index / count;
        return;
    }
    const bool is_lattice = sampler_ == "hammersley";
    FrameKeys shared = keys;
    if (is_lattice) shared.index = 0;  // one offset moves all the points of the set
    RandomStream random(shared.for_value("views." + sampler_, per_));
    double rise = random.next();
    double turn = random.next();
    if (is_lattice) {
        // If the elevation is fixed, the azimuth gets the evenly spaced steps.
        turn = std::fmod(
            turn + (elevation.is_array() ? radical_inverse(keys.index) : index / count), 1);
        rise = (index + rise) / count;
    }
    if (azimuth.is_array()) azimuth = between(azimuth[0], azimuth[1], turn);
    if (elevation.is_array()) {
        const auto sine = [&](std::size_t end) {
            return std::sin(elevation[end].get<double>() * kRadiansPerDegree);
        };
        double height = between(sine(0), sine(1), rise);
        if (const std::optional<double> share = below_horizon_)
            height = rise < *share ? between(sine(0), 0, rise / *share)
                                   : between(0, sine(1), (rise - *share) / (1 - *share));
        elevation = std::asin(height) / kRadiansPerDegree;
    }
}

CameraDescription ViewSampler::camera(const FrameKeys& keys, const JobNode& scene_camera,
                                      const RenderSettings& render,
                                      const SceneMeasure& measure) const {
    CameraDefaults defaults = measured_defaults(measure, subject_);
    defaults.center_of_object = [this, center_of = defaults.center_of_object](const JobNode& name) {
        read_object_name(name, objects_, *groups_);
        return center_of(name);
    };
    if (!node_) return read_camera(scene_camera, {scene_camera}, defaults, render);

    // The hashed name omits the view set, so that a value which is not drawn per view is the same
    // in all sets.
    Json values = fixed_;
    for (const Drawn& drawn : drawn_)
        values[drawn.key] = drawn.distribution(keys.for_value("views." + drawn.key, drawn.per));
    const JobNode own = node_->with(values);
    if (sampler_ != "list") {
        place_on_sphere(keys, values);
        return read_camera(own, {scene_camera, own}, defaults, render);
    }
    defaults.look_at = own["look_at"];
    defaults.roll_degrees = own["roll"].number();
    if (own.has("distance")) defaults.distance = own["distance"];
    if (file_) {
        const JobNode filed = (*file_)[keys.index];
        return read_camera(filed, {scene_camera, filed, own}, defaults, render);
    }
    const JobNode listed = (*node_)["cameras"].at(keys.index);
    return read_camera(listed, {scene_camera, own, listed}, defaults, render);
}

std::vector<ViewSampler> read_views(const JobNode& root, const ObjectGroups& groups, Job& job) {
    if (!root.has("views")) return {ViewSampler(std::nullopt, root["scene"], groups, job)};
    const JobNode views = root["views"];
    std::vector<ViewSampler> samplers;
    std::set<std::string> names;
    for (const JobNode& node : views.json().is_array() ? views.entries() : std::vector{views}) {
        const std::string& name =
            samplers.emplace_back(node, root["scene"], groups, job).set().name;
        if (!names.insert(name).second)
            node.fail("another view set is named " + brief(name) +
                      R"(; give each its own "name" or "split")");
    }
    return samplers;
}

}  // namespace raymill
