#include "frames/clip_loader.h"

#include <fmt/core.h>

#include "job/sampling/compiled_job.h"

namespace raymill {
namespace {

// A frame's scene and its two neighbours', and one more so that the next frame's drops none of
// them.
constexpr std::size_t kKeptScenes = 4;

// A camera's axes stay this near to their true directions between two keys, in radians. So does its
// lens, as a share. Its position stays within the second share of the way between the keys.
constexpr double kCameraTolerance = 1e-4;
constexpr double kCameraPathTolerance = 5e-3;

bool is_close_camera(const CameraDescription& a, const CameraDescription& b, double blend,
                     const CameraDescription& truth) {
    const auto miss = [&](Double3 Affine::*part) {
        const Double3 from = a.camera_to_world.*part;
        return length(from + (b.camera_to_world.*part - from) * blend -
                      truth.camera_to_world.*part);
    };
    const Double3 position = a.camera_to_world.position;
    return std::max({miss(&Affine::x), miss(&Affine::z),
                     std::abs(std::lerp(a.lens.fx, b.lens.fx, blend) / truth.lens.fx - 1)}) <=
               kCameraTolerance &&
           miss(&Affine::position) <=
               kCameraPathTolerance * length(b.camera_to_world.position - position) +
                   1e-12 * length(position);
}

std::int64_t step_of(const PlannedStep& step) { return step.planned.frame.step.value(); }

}  // namespace

SharedStep ClipLoader::plan_step(std::uint64_t id, std::int64_t step) {
    SharedStep& known = planned_[step];
    if (known) return known;
    PlannedStep own{tools_.planner.plan(id, step), nullptr};
    if (purpose_ == LoadPurpose::render && own.planned.scene)
        own.requested = tools_.requester.request(own.planned.scene);
    return known = std::make_shared<const PlannedStep>(std::move(own));
}

std::shared_ptr<const PlannedClip> ClipLoader::plan_clip(std::uint64_t id) {
    planned_.clear();
    PlannedClip clip{id / job_.frames_per_view(), plan_step(id, 0), {}, {}};
    const std::shared_ptr<const RequestedScene>& start = clip.start->requested;
    if (start && ScenePlacer::has_work(*start->description))
        clip.arrangement = clip_ && clip_->start->requested == start ? clip_->arrangement
                                                                     : tools_.placer.start(start);
    if (has_tracks(job_.outputs)) {
        for (const std::int64_t step : query_steps(time_.steps))
            clip.queries.push_back(plan_step(id, step));
    }
    return std::make_shared<const PlannedClip>(std::move(clip));
}

PrefetchedFrame ClipLoader::prefetch(std::uint64_t id) {
    const bool is_new_clip = !clip_ || clip_->index != id / job_.frames_per_view();
    if (is_new_clip) clip_ = plan_clip(id);
    const std::int64_t step = job_.step_of(id);
    std::erase_if(planned_, [&](const auto& each) { return std::abs(each.first - step) > 1; });
    ClipSteps steps{clip_, nullptr, nullptr, nullptr};
    if (has_pass(job_.outputs, PassType::flow_backward)) steps.previous = plan_step(id, step - 1);
    steps.own = plan_step(id, step);
    if (has_pass(job_.outputs, PassType::flow)) steps.next = plan_step(id, step + 1);
    PrefetchedFrame prefetched{steps.own->planned,
                               nullptr,
                               {},
                               is_new_clip && clip_->arrangement.valid(),
                               std::make_shared<const ClipSteps>(steps)};
    prefetched.planned.frame.id = id;  // The step may have been planned for a neighbour.
    return prefetched;
}

void ClipLoader::go_to(std::shared_ptr<const ClipSteps> steps) {
    if (!steps_ || steps_->clip != steps->clip) {
        camera_paths_.clear();
        tracks_.clear();
    }
    steps_ = std::move(steps);
    if (!job_.compiled->has_step_values) return;
    std::erase_if(camera_paths_, [&](const auto& each) {
        return std::abs(each.first - step_of(*steps_->own)) > 1;
    });
}

LoadedScene ClipLoader::sync_to(const PlannedStep& step) {
    const PlannedClip& clip = *steps_->clip;
    for (const PlannedStep* each : {&step, clip.start.get()}) {
        if (!each->planned.scene) throw InputError(each->planned.error);
    }
    if (purpose_ == LoadPurpose::render)
        return tools_.sync.load(*step.requested, LightSampling::by_power, clip.arrangement);
    const auto geometry_of = [&](const PlannedStep& each) {
        auto scene = std::make_shared<SceneDescription>(*each.planned.scene);
        scene->environment = {};
        return tools_.requester.request(std::move(scene));
    };
    const ScenePlacer::Future arrangement = ScenePlacer::has_work(*clip.start->planned.scene)
                                                ? tools_.placer.start(geometry_of(*clip.start))
                                                : ScenePlacer::Future();
    return tools_.sync.load(*geometry_of(step), LightSampling::by_power, arrangement);
}

LoadedScene ClipLoader::scene_of(const PlannedStep& step) {
    KeptScene kept{step.planned.scene, steps_->clip->start->planned.scene, {}, {}};
    const auto found = std::ranges::find_if(scenes_, [&](const KeptScene& each) {
        return each.own && each.own == kept.own && each.start == kept.start;
    });
    if (found != scenes_.end()) {
        kept = std::move(*found);
        scenes_.erase(found);
    } else {
        try {
            kept.scene = sync_to(step);
        } catch (const InputError& error) {
            kept.error = error.what();
        } catch (const std::bad_alloc&) {
            kept.error = "the scene does not fit in memory";
        }
    }
    if (scenes_.size() == kKeptScenes) scenes_.pop_front();
    const KeptScene& own = scenes_.emplace_back(std::move(kept));
    if (!own.error.empty()) throw InputError(own.error);
    return own.scene;
}

SceneMeasure ClipLoader::measure_of(const PlannedStep& step, std::optional<double> seconds) {
    return tools_.measurer.of([this, &step, seconds] {
        MeasuredScene scene = MeasuredScene::of(scene_of(step));
        scene.seconds = seconds;
        return scene;
    });
}

CameraDescription ClipLoader::camera_of(const PlannedStep& step, double seconds) {
    CameraPath& path = camera_paths_[job_.compiled->has_step_values ? step_of(step) : 0];
    if (!path) path = step.planned.camera_path(measure_of(*steps_->clip->start));
    CameraDescription camera = path(seconds, measure_of(step, seconds));
    if (recorded_cameras_) recorded_cameras_->emplace(seconds, camera);
    return camera;
}

// A step beyond the clip that cannot be is no reason to fail a frame. Nothing moves towards it.
FrameMotion::Step ClipLoader::neighbour(const SharedStep& step) {
    if (!step) return {};
    try {
        return {scene_of(*step).snapshot, camera_of(*step, step->planned.frame.seconds)};
    } catch (const InputError& error) {
        if (step_of(*step) < 0 || step_of(*step) >= static_cast<std::int64_t>(time_.steps))
            return {};
        throw InputError(fmt::format("its flow needs step {}: {}", step_of(*step), error.what()));
    }
}

std::vector<CameraDescription> ClipLoader::shutter_cameras() {
    if (time_.shutter == 0) return {};
    const Exposure exposure = time_.exposure_of(step_of(*steps_->own));
    std::vector<CameraDescription> keys =
        shutter_keys([&](double share) { return camera_of(*steps_->own, exposure.at(share)); },
                     is_close_camera, kMostSegments);
    if (std::ranges::count(keys, keys[0]) == std::ssize(keys)) keys.clear();
    return keys;
}

std::shared_ptr<const FrameMotion> ClipLoader::motion_of(const LoadedScene& own) {
    FrameMotion motion;
    motion.cameras = shutter_cameras();
    motion.previous = neighbour(steps_->previous);
    motion.next = neighbour(steps_->next);
    const std::vector<SharedStep>& queries = steps_->clip->queries;
    if (tracks_.empty() && !queries.empty()) {
        std::vector<QueryView> views;
        for (const SharedStep& step : queries) {
            in_context(fmt::format("its tracks need step {}", step_of(*step)), [&] {
                views.push_back(
                    {scene_of(*step).snapshot, camera_of(*step, step->planned.frame.seconds)});
            });
        }
        tracks_ = choose_track_points(views, job_.render, steps_->own->planned.frame.clip_key);
    }
    motion.track_points = locate_track_points(tracks_, *own.snapshot->geometry);
    if (motion.cameras.empty() && !steps_->previous && !steps_->next && queries.empty())
        return nullptr;
    return std::make_shared<const FrameMotion>(std::move(motion));
}

FrameTask ClipLoader::load(PrefetchedFrame prefetched) {
    const bool is_new_scene = !steps_ || steps_->own->planned.scene != prefetched.planned.scene;
    go_to(std::move(prefetched.clip));
    const PlannedStep& own = *steps_->own;
    FrameTask task{
        std::move(prefetched.planned.frame), {}, own.planned.error, is_new_scene, nullptr};
    if (!own.planned.scene) return task;
    try {
        task.scene =
            purpose_ == LoadPurpose::plan ? planned_scene(*own.planned.scene) : scene_of(own);
        task.frame.camera = camera_of(own, task.frame.seconds);
        if (purpose_ == LoadPurpose::plan) return task;
        task.motion = motion_of(task.scene);
        if (task.scene.has_camera_lights) {
            sync_to(own);
            task.scene.snapshot = tools_.sync.seen_from(*task.frame.camera);
        }
    } catch (const InputError& error) {
        task.error = error.what();
    }
    return task;
}

// The frame is loaded once more, and every time that it asks about is noted.
RecordedMotion ClipLoader::record_motion() {
    RecordedMotion recorded;
    const LoadedScene own = scene_of(*steps_->own);
    recorded_cameras_.emplace();
    tracks_.clear();
    camera_of(*steps_->own, steps_->own->planned.frame.seconds);
    motion_of(own);
    recorded.camera = std::exchange(recorded_cameras_, std::nullopt).value();

    std::vector<SharedStep> others = steps_->clip->queries;
    others.insert(others.end(), {steps_->previous, steps_->next});
    for (const ObjectRecord& object : own.record->objects) {
        std::map<double, Affine>& poses = recorded.objects[object.description->name];
        poses[steps_->own->planned.frame.seconds] = object.to_world;
        if (!own.paths || !own.paths->by_id.contains(object.description->id)) continue;
        const ObjectPath& path = own.paths->by_id.at(object.description->id);
        const auto noting = [&](double seconds) {
            poses.emplace(seconds, path.placement(seconds) * path.file_to_object);
            return path.placement(seconds);
        };
        ObjectPath{noting, path.file_to_object, path.bounds}.within(own.paths->exposure);
    }
    for (const SharedStep& step : others) {
        if (!neighbour(step).scene) continue;
        const LoadedScene scene = scene_of(*step);
        for (const ObjectRecord& object : scene.record->objects)
            recorded.objects[object.description->name].emplace(step->planned.frame.seconds,
                                                               object.to_world);
    }
    return recorded;
}

}  // namespace raymill
