#include "job/sampling/view_sampler.h"

#include <fmt/format.h>

#include <numbers>
#include <set>

#include "job/format/grammar.h"
#include "job/schema/keyframes.h"
#include "model/pose.h"

namespace raymill {
namespace {

constexpr double kRadiansPerDegree = std::numbers::pi / 180;

constexpr std::uint32_t kMostAttempts = 1000;

// A camera that moves must meet its requirements at up to so many more steps of its clip.
constexpr std::uint64_t kMostTestedSteps = 64;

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

Json json_of(Double3 point) { return {point.x, point.y, point.z}; }

// Replaces the angles of a direction of view with the matrix of a camera at this position.
void aim_from(Double3 position, Json& values) {
    Affine pose = orbit_pose({}, 1, -values["elevation"].get<double>(),
                             values["azimuth"].get<double>() + 180, values["roll"]);
    pose.position = position;
    for (const char* key : {"elevation", "azimuth", "roll"}) values.erase(key);
    values["camera_to_world_opengl"] = swap_opencv_and_opengl(pose).rows();
}

// A subject is measured once for a clip, so that a camera that fits it keeps its distance.
SceneMeasure with_first_radius(SceneMeasure measure, std::optional<double>& radius) {
    if (!measure.radius) return measure;
    measure.radius = [&radius, find = measure.radius](Double3 center,
                                                      const std::vector<std::string>& objects) {
        return radius ? *radius : radius.emplace(find(center, objects));
    };
    return measure;
}

// Returns the node as it is at this time. `storage` keeps its JSON, if it has keyframes.
JobNode node_at(const JobNode& node, double seconds, Json& storage) {
    return has_keyframes(node.json()) ? node.with(storage = at_time(node.json(), seconds)) : node;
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
      groups_(&groups),
      clip_(job.time) {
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
        drawn_count_ = file_->size();
    } else {
        drawn_count_ =
            node.has("cameras") ? node["cameras"].json().size() : node["count"].integer();
    }
    if (node.has("subject")) {
        const JobNode names = node["subject"];
        for (const JobNode& name : names.json().is_array() ? names.entries() : std::vector{names})
            subject_.push_back(read_object_name(name, objects_, groups));
    }
    read_values(node, scene["camera"], job);
    set_.count = drawn_count_ * std::max<std::size_t>(rig_.size(), 1);
    if (sampler_ == "inside") inside_.emplace(node, objects_, groups);
    if (node.has("require")) requirements_ = ViewRequirements(node["require"], objects_);
    if (node.has("below_horizon")) read_below_horizon(node["below_horizon"]);
}

// The random names omit the view set, so that a value which is not drawn per view is the same in
// all sets.
void ViewSampler::read_values(const JobNode& node, const JobNode& scene_camera, const Job& job) {
    const std::vector<std::string> axes = job.axis_names();
    per_ = read_per(node, axes, {std::vector<bool>(axes.size(), true), true});
    per_.view = true;
    const auto dependence_of = [&](const std::string& key) {
        Dependence per = per_;
        // All views of an orbit share one starting azimuth.
        per.view = sampler_ != "orbit" || key != "azimuth";
        return per;
    };
    const bool is_fisheye = names_fisheye(node, names_fisheye(scene_camera, false));
    values_ = ViewValues(node, "views.", axes, dependence_of, is_fisheye);
    if (node.has("motion")) {
        Dependence of_clip = per_;
        of_clip.step = false;
        motion_ = ViewValues(
            node["motion"], "views.motion.", axes, [&](const std::string&) { return of_clip; },
            false, &motion_rule());
    }
    if (!node.has("rig")) return;
    if (node["rig"].json().empty() || node["rig"].has(""))
        node["rig"].fail(
            R"(needs named cameras, as in {"left": {}, "right": {"offset": [0.1, 0, 0]}})");
    for (const JobNode& camera : node["rig"].entries()) {
        set_.rig.push_back(camera.key());
        rig_[camera.key()] = ViewValues(camera, "views.rig." + camera.key() + '.', axes,
                                        dependence_of, names_fisheye(camera, is_fisheye));
    }
}

void ViewSampler::read_below_horizon(const JobNode& node) {
    const Json& range = (*node_)["elevation"].json();
    if (!range.is_array() || range[0] >= 0 || range[1] <= 0)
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
    const auto count = static_cast<double>(drawn_count_);
    Json& elevation = values["elevation"];
    Json& azimuth = values["azimuth"];
    if (sampler_ == "orbit") {
        azimuth = azimuth.get<double>() + 360 * index / count;
        return;
    }
    // A rejected point of the lattice gives way to a random one.
    const bool is_lattice = sampler_ == "hammersley" && keys.attempt == 0;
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

std::optional<ViewSampler::DrawnView> ViewSampler::draw_view(const FrameKeys& keys,
                                                             const Context& context) const {
    DrawnView view{keys, values_.draw(keys), {}, motion_.draw(keys)};
    Json& values = view.values;
    if (!inside_) {
        if (sampler_ != "list") place_on_sphere(keys, values);
        return view;
    }
    RandomStream random(keys.for_value("views.position", per_));
    const double share = random.next();
    std::optional<double> height;
    if (const auto given = values.find("height"); given != values.end())
        height =
            given->is_array() ? between((*given)[0], (*given)[1], share) : given->get<double>();
    // A dry run has no scene, and takes a point that no camera looks at.
    view.position = context.queries != nullptr ? inside_->position(random, height, *context.queries)
                                               : Double3{std::numbers::e, std::numbers::pi, 1};
    if (!view.position) return std::nullopt;
    if (values.contains("look_at")) {
        values["position"] = json_of(*view.position);
        return view;
    }
    values.emplace("elevation", 0);
    values.emplace("azimuth", Json{0, 360});
    place_on_sphere(keys, values);
    aim_from(*view.position, values);
    return view;
}

CameraDescription ViewSampler::read_view(const DrawnView& view, const Context& context,
                                         const JobNode* rig_lens) const {
    CameraDefaults defaults = measured_defaults(context.measure, subject_);
    defaults.center_of_object = [this, center_of = defaults.center_of_object](const JobNode& name) {
        read_object_name(name, objects_, *groups_);
        return center_of(name);
    };
    Json scene_values;
    const JobNode scene_camera = node_at(context.scene_camera, context.seconds, scene_values);
    const auto read = [&](const JobNode& pose, std::vector<JobNode> lenses) {
        if (rig_lens != nullptr) lenses.push_back(*rig_lens);
        return read_camera(pose, lenses, defaults, context.render);
    };
    if (!node_) return read(scene_camera, {scene_camera});

    const JobNode own = node_->with(view.values);
    if (node_->has("motion")) defaults.motion = (*node_)["motion"].with(view.motion);
    defaults.seconds = context.seconds;
    // A camera that has only a direction of view has no point to focus on.
    const Json position = view.position ? json_of(*view.position) : Json();
    if (view.position) defaults.look_at = own.with(position);
    if (sampler_ != "list") return read(own, {scene_camera, own});
    defaults.look_at = own["look_at"];
    defaults.roll_degrees = own["roll"].number();
    if (own.has("distance")) defaults.distance = own["distance"];
    if (file_) {
        const JobNode filed = (*file_)[view.keys.index];
        return read(filed, {scene_camera, filed, own});
    }
    Json listed_values;
    const JobNode listed =
        node_at((*node_)["cameras"].at(view.keys.index), context.seconds, listed_values);
    return read(listed, {scene_camera, own, listed});
}

// The set's own lens decides a distance that fits, so that the rig stays rigid.
CameraDescription ViewSampler::camera_of(const DrawnView& view, const std::string& rig_camera,
                                         const Context& context) const {
    CameraDescription camera = read_view(view, context, nullptr);
    if (rig_camera.empty()) return camera;
    const Json values = rig_.at(rig_camera).draw(view.keys);
    const JobNode own = node_.value()["rig"][rig_camera].with(values);
    if (values.size() > 2) camera.lens = read_view(view, context, &own).lens;
    camera.camera_to_world = camera.camera_to_world * translation(own["offset"].vector()) *
                             euler_rotation(own["rotation"].vector());
    return camera;
}

// A rig is rejected as a whole.
std::optional<Rejection> ViewSampler::rejection_of(const DrawnView& view,
                                                   const Context& context) const {
    if (context.queries == nullptr) return std::nullopt;
    for (const std::string& name : set_.rig.empty() ? std::vector<std::string>(1) : set_.rig) {
        if (const std::optional<Rejection> unmet = requirements_.first_unmet(
                camera_of(view, name, context), context.render, subject_, *context.queries))
            return unmet;
    }
    // This test comes last, since it takes hundreds of rays.
    if (context.seconds == 0 && inside_ &&
        inside_->is_walled_in(view.position.value(), *context.queries))
        return Rejection::walled_in;
    return std::nullopt;
}

// The later steps are tested in the scene of the first.
std::optional<Rejection> ViewSampler::rejection_later(const DrawnView& view,
                                                      Context context) const {
    if (!clip_ || context.queries == nullptr || !(node_.value().has("motion") || lists_cameras()))
        return std::nullopt;
    const std::uint64_t count = std::min(clip_->steps - 1, kMostTestedSteps);
    for (std::uint64_t i = count; i > 0; --i) {
        context.seconds =
            clip_->seconds_of(static_cast<std::int64_t>((clip_->steps - 1) * i / count));
        if (const std::optional<Rejection> unmet = rejection_of(view, context)) return unmet;
    }
    return std::nullopt;
}

CameraDescription ViewSampler::camera(const FrameKeys& keys, const JobNode& scene_camera,
                                      const RenderSettings& render,
                                      const SceneMeasure& measure) const {
    return camera_of(choose_view(keys, scene_camera, render, measure), keys.rig_camera,
                     {scene_camera, render, measure, nullptr});
}

CameraPath ViewSampler::path(const FrameKeys& keys, const JobNode& scene_camera,
                             const RenderSettings& render, const SceneMeasure& at_start) const {
    const DrawnView view = choose_view(keys, scene_camera, render, at_start);
    std::optional<double> radius;
    camera_of(view, keys.rig_camera,
              {scene_camera, render, with_first_radius(at_start, radius), nullptr});
    return [this, view, scene_camera, render, radius](double seconds, const SceneMeasure& measure) {
        std::optional<double> own = radius;
        return camera_of(view, view.keys.rig_camera,
                         {scene_camera, render, with_first_radius(measure, own), nullptr, seconds});
    };
}

bool ViewSampler::differs_by_step() const {
    return per_.step || values_.differs_by_step() || motion_.differs_by_step() ||
           std::ranges::any_of(rig_,
                               [](const auto& each) { return each.second.differs_by_step(); });
}

ViewSampler::DrawnView ViewSampler::choose_view(const FrameKeys& keys, const JobNode& scene_camera,
                                                const RenderSettings& render,
                                                const SceneMeasure& measure) const {
    if (!node_) return {};
    const bool has_questions = measure.queries && (inside_ || !requirements_.is_empty());
    const std::unique_ptr<SceneQueries> queries = has_questions ? measure.queries(render) : nullptr;
    std::optional<double> radius;
    const std::optional<SceneMeasure> of_clip =
        clip_ ? std::optional(with_first_radius(measure, radius)) : std::nullopt;
    const Context context{scene_camera, render, of_clip ? *of_clip : measure, queries.get()};
    const bool is_random = (sampler_ != "list" && sampler_ != "orbit") ||
                           values_.differs_by_attempt() || motion_.differs_by_attempt() ||
                           std::ranges::any_of(rig_, [](const auto& each) {
                               return each.second.differs_by_attempt();
                           });

    std::map<Rejection, std::uint32_t> rejections;
    for (FrameKeys own = keys; own.attempt < kMostAttempts; ++own.attempt) {
        radius.reset();
        std::optional<DrawnView> view = draw_view(own, context);
        std::optional<Rejection> rejection =
            view ? rejection_of(*view, context) : Rejection::height;
        if (!rejection) rejection = rejection_later(view.value(), context);
        if (!rejection) return std::move(view.value());
        if (!is_random)
            (*node_)["require"].fail("the camera " + requirements_.describe(*rejection) +
                                     ", and the set has nothing random to draw again");
        ++rejections[*rejection];
    }
    std::vector<std::string> causes;
    causes.reserve(rejections.size());
    for (const auto& [rejection, count] : rejections)
        causes.push_back(fmt::format("{} {}", count, requirements_.describe(rejection)));
    node_->fail(
        fmt::format("no camera was found in {} tries: {}", kMostAttempts, fmt::join(causes, "; ")));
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
