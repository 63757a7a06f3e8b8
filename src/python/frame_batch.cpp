#include "python/frame_batch.h"

#include <unistd.h>

#include <numeric>
#include <unordered_map>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "dataset/write/amodal_file.h"
#include "job/sampling/compiled_job.h"
#include "python/in_parallel.h"

namespace raymill {
namespace {

// The boxes of so many objects, in all images together, are found at a time.
constexpr std::size_t kMostBoxes = 1 << 20;

// A call with more scenes than this keeps none, since each holds its assets in memory.
constexpr std::size_t kMostKeptScenes = 32;

// A camera measures its scene, and so has to wait for it.
struct NeedsScene {};

struct BatchedFrame {
    PlannedFrame planned;
    std::shared_ptr<const SceneRecord> scene;
    std::string error;
    ObjectStatsById stats;
    std::vector<AmodalStats> amodal_stats;
    std::optional<PartStats> part_stats;
};

// The frames of a call that have one scene.
struct SceneGroup {
    std::string key;
    std::vector<uint32_t> frames;
    bool needs_loader = false;                  // A camera of the group measures the scene.
    std::optional<PrefetchedFrame> prefetched;  // unless the scene is kept
};

class FrameBatch {
  public:
    FrameBatch(const FrameBatchContext& context, CallerArrays images, bool keep_going)
        : context_(context), images_(std::move(images)), keep_going_(keep_going) {
        if (const auto tracks = images_.extract(kTracksOutput))
            tracks_ = static_cast<Vec4*>(const_cast<void*>(tracks.mapped().address.data));
    }

    std::vector<JsonTokens> run(const std::vector<std::uint64_t>& ids) {
        for (const std::uint64_t id : ids) {
            if (id >= context_.job.frame_count())
                throw InputError(fmt::format("ids: there is no frame {}: the job's ids are 0 to {}",
                                             id, context_.job.frame_count() - 1));
        }
        if (!context_.job.time) plan(ids);
        for (SceneGroup& group : groups_) {
            if (group.needs_loader || context_.recurring.find(group.key) == nullptr)
                group.prefetched = context_.loader.prefetch(ids[group.frames[0]]);
        }

        const Layer& instances = ImageLayers::kInstances;
        if (!images_.contains(instances.name)) {
            scratch_ = context_.renderer.arrays().allocate(ids.size() *
                                                           context_.layers.image_bytes(instances));
            images_[instances.name].address.data = scratch_.data;
        }
        try {
            for (SceneGroup& group : groups_) render(group);
            if (context_.job.time) render_steps(ids);
        } catch (...) {
            context_.renderer.discard();
            context_.renderer.finish();  // Kernels may still be writing to the scratch memory.
            throw;
        }
        measure_objects();
        if (images_.contains(info_of(PassType::part).name)) measure_parts();
        return records();
    }

  private:
    void plan(const std::vector<std::uint64_t>& ids) {
        const ProfileRange range("plan frames");
        std::unordered_map<std::string, std::size_t> group_of;
        frames_.reserve(ids.size());
        for (const std::uint64_t id : ids) {
            frames_.push_back({context_.planner.plan_view(id)});
            const auto [found, is_new] =
                group_of.try_emplace(context_.planner.scene_key(), groups_.size());
            if (is_new) groups_.push_back({found->first});
            groups_[found->second].frames.push_back(static_cast<uint32_t>(frames_.size() - 1));
        }
        SceneMeasurer measurer;
        const SceneMeasure refusal = measurer.of([]() -> MeasuredScene { throw NeedsScene(); });
        for_each_view(frames_.size(), [&](std::size_t i) {
            try {
                find_camera(frames_[i], refusal);
            } catch (const NeedsScene&) {  // render() finds it
            }
        });
        for (SceneGroup& group : groups_)
            group.needs_loader = std::ranges::any_of(
                group.frames, [&](uint32_t i) { return !frames_[i].planned.frame.camera; });
    }

    // The result has only a scene, or an error.
    FrameTask load(SceneGroup& group) {
        if (!group.prefetched) return {.scene = *context_.recurring.find(group.key)};
        FrameTask task = context_.loader.load(*std::exchange(group.prefetched, std::nullopt));
        if (!task.scene.snapshot) return task;
        std::ranges::for_each(task.scene.record->warnings, context_.warn);
        if (groups_.size() <= kMostKeptScenes && !task.scene.has_camera_lights &&
            context_.recurring.note(group.key, task.scene))
            context_.renderer.keep(task.scene.snapshot);
        return task;
    }

    static void find_camera(BatchedFrame& frame, const SceneMeasure& measure) {
        try {
            frame.planned.frame.camera = frame.planned.camera(measure);
        } catch (const InputError& error) {
            frame.error = error.what();
        }
    }

    void render(SceneGroup& group) {
        if (context_.stop) throw Interrupted();
        const FrameTask first = load(group);
        const Renderer::SharedSnapshot& snapshot = first.scene.snapshot;
        std::vector<FrameView> views;
        for (const uint32_t index : group.frames) {
            BatchedFrame& frame = frames_[index];
            const FrameDescription& description = frame.planned.frame;
            frame.scene = first.scene.record;
            if (!description.camera && frame.error.empty())
                find_camera(frame, context_.loader.measure());
            if (!snapshot) frame.error = first.error;
            if (frame.error.empty())
                views.push_back({*description.camera, description.noise_key, index});
        }
        try {
            if (first.scene.has_camera_lights) {
                for (const FrameView& view : views)
                    context_.layers.render(context_.renderer,
                                           context_.loader.seen_from(view.camera), {view}, images_,
                                           context_.stop);
            } else if (!views.empty()) {
                context_.layers.render(context_.renderer, snapshot, views, images_, context_.stop);
            }
            for (const FrameView& view : views) submit_readback(snapshot, view);
        } catch (const InputError& error) {
            for (const FrameView& view : views) frames_[view.image].error = error.what();
        }
        collect_until(0);
        for (const uint32_t index : group.frames) {
            if (!frames_[index].error.empty()) fail(index);
        }
    }

    // The steps of clips are taken in the order of their ids, since neighbours share scenes.
    void render_steps(const std::vector<std::uint64_t>& ids) {
        std::vector<uint32_t> order(ids.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::sort(order, {}, [&](uint32_t index) { return ids[index]; });
        std::deque<PrefetchedFrame> prefetched;
        for (const uint32_t index : order)
            prefetched.push_back(context_.loader.prefetch(ids[index]));
        frames_.resize(ids.size());
        for (const uint32_t index : order) {
            if (context_.stop) throw Interrupted();
            const FrameTask task = context_.loader.load(std::move(prefetched.front()));
            prefetched.pop_front();
            BatchedFrame& frame = frames_[index] = {{task.frame}, task.scene.record, task.error};
            try {
                if (task.error.empty()) render_step(task, index);
            } catch (const InputError& error) {
                frame.error = error.what();
            }
            if (!frame.error.empty()) fail(index);
        }
        collect_until(0);
    }

    void render_step(const FrameTask& task, uint32_t index) {
        std::ranges::for_each(task.scene.record->warnings, context_.warn);
        const FrameView view{task.frame.camera.value(), task.frame.noise_key, index, task.motion};
        context_.layers.render(context_.renderer, task.scene.snapshot, {view}, images_,
                               context_.stop);
        submit_readback(task.scene.snapshot, view);
    }

    // Amodal masks and tracks come back through the host. A few frames are submitted at a time, so
    // that the device need not wait for each.
    void submit_readback(const Renderer::SharedSnapshot& scene, const FrameView& view) {
        constexpr std::size_t kAhead = 4;
        const bool has_masks = has_amodal_masks(context_.job.outputs);
        if (!has_masks && tracks_ == nullptr) return;
        collect_until(kAhead - 1);
        const RenderRequest request{view.camera, context_.job.render, 0, {}, has_masks,
                                    view.motion, tracks_ != nullptr};
        if (!context_.renderer.submit(scene, request, context_.stop)) throw Interrupted();
        unread_.push_back(view.image);
    }

    void collect_until(std::size_t left) {
        for (; unread_.size() > left; unread_.pop_front()) {
            const RenderResult result = context_.renderer.wait();
            BatchedFrame& frame = frames_[unread_.front()];
            if (has_amodal_masks(context_.job.outputs))
                frame.amodal_stats = measure_amodal_masks(result.amodal, *frame.scene);
            if (tracks_ != nullptr)
                context_.renderer.arrays().copy(tracks_ + unread_.front() * result.tracks.size(),
                                                result.tracks.data(),
                                                result.tracks.size() * sizeof(Vec4));
        }
    }

    void fail(std::size_t index) {
        const BatchedFrame& frame = frames_[index];
        if (!keep_going_)
            throw InputError(fmt::format("frame {}: {}", frame.planned.frame.id, frame.error));
        const auto clear = [&](const Layer& layer) {
            const std::size_t bytes = context_.layers.image_bytes(layer);
            context_.renderer.arrays().clear(
                static_cast<char*>(const_cast<void*>(images_.at(layer.name).address.data)) +
                    index * bytes,
                bytes);
        };
        std::ranges::for_each(context_.layers.layers(), clear);
        clear(ImageLayers::kInstances);
        const std::size_t rows = context_.job.render.tracks;
        if (tracks_ != nullptr)
            context_.renderer.arrays().clear(tracks_ + index * rows, rows * sizeof(Vec4));
    }

    void measure_objects() {
        const RenderSettings& render = context_.job.render;
        const std::size_t objects = context_.job.compiled->checked["scene"]["objects"].size();
        const auto* ids =
            static_cast<const uint32_t*>(images_.at(ImageLayers::kInstances.name).address.data);
        const std::size_t step = kMostBoxes / (objects + 1) + 1;
        if (objects == 0) context_.renderer.finish();
        for (std::size_t first = 0; first < frames_.size(); first += step) {
            const std::vector<ObjectBox> boxes = context_.renderer.arrays().find_boxes(
                {ids + first * render.width * render.height, render.width, render.height,
                 static_cast<uint32_t>(std::min(step, frames_.size() - first)),
                 static_cast<uint32_t>(objects)});
            for (std::size_t i = 0; i < boxes.size(); ++i) {
                const ObjectBox& box = boxes[i];
                if (box.pixels == 0) continue;
                frames_[first + i / objects].stats[static_cast<uint32_t>(i % objects + 1)] = {
                    render.width - box.from_right, render.height - box.from_bottom, box.right,
                    box.bottom, box.pixels};
            }
        }
    }

    // Parts may be far too many for a box of each on the device.
    void measure_parts() {
        const RenderSettings& render = context_.job.render;
        const auto on_host = [&](PassType pass, std::size_t index) {
            PassImage image(render.width, render.height, 1, SampleType::integer);
            const auto* first =
                static_cast<const char*>(images_.at(info_of(pass).name).address.data);
            context_.renderer.arrays().copy(image.bytes.data(), first + index * image.bytes.size(),
                                            image.bytes.size());
            return image;
        };
        context_.renderer.finish();
        for (std::size_t i = 0; i < frames_.size(); ++i)
            frames_[i].part_stats =
                compute_part_stats(on_host(PassType::instance, i), on_host(PassType::part, i));
    }

    std::vector<JsonTokens> records() {
        const ProfileRange range("write records");
        const DeviceIdentity device = context_.renderer.identity();
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        WorkerRecord worker{0, host.data(), device.id, device.model,
                            watch_.seconds() / static_cast<double>(frames_.size())};
        if (context_.layers.needs_denoiser())
            worker.denoiser = context_.renderer.why_no_denoiser() ? "cpu" : "cuda";
        std::vector<JsonTokens> records(frames_.size());
        for_each_view(frames_.size(), [&](std::size_t i) {
            BatchedFrame frame = std::move(frames_[i]);
            if (!frame.error.empty()) {
                records[i] = tokenize(
                    failure_record(context_.job, frame.planned.frame, frame.error, worker));
                return;
            }
            ImageRecord images{{},
                               std::move(frame.stats),
                               {},
                               std::move(frame.amodal_stats),
                               std::move(frame.part_stats)};
            if (auto warning = empty_frame_warning(*frame.scene, images.object_stats))
                images.warnings.push_back(*warning);
            records[i] = tokenize(
                frame_record(context_.job, frame.planned.frame, *frame.scene, images, worker));
        });
        return records;
    }

    const FrameBatchContext& context_;
    CallerArrays images_;
    Vec4* tracks_ = nullptr;       // on the device; null if the job has none
    std::deque<uint32_t> unread_;  // the frames that have been submitted
    bool keep_going_;
    Stopwatch watch_;
    DeviceMemory scratch_;
    std::vector<BatchedFrame> frames_;
    std::vector<SceneGroup> groups_;
};

}  // namespace

const LoadedScene* RecurringScenes::find(const std::string& key) {
    const LoadedScene& kept = entry(key).kept;
    return kept.snapshot ? &kept : nullptr;
}

bool RecurringScenes::note(const std::string& key, const LoadedScene& scene) {
    Seen& seen = entry(key);
    if (std::exchange(seen.was_loaded, true)) seen.kept = scene;
    return seen.kept.snapshot != nullptr;
}

std::vector<JsonTokens> render_frames(const FrameBatchContext& context,
                                      const std::vector<std::uint64_t>& ids, CallerArrays images,
                                      bool keep_going) {
    if (ids.empty()) return {};
    context.recurring.start_call();
    return FrameBatch(context, std::move(images), keep_going).run(ids);
}

}  // namespace raymill
