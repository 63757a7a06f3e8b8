#include "python/frame_batch.h"

#include <unistd.h>

#include <unordered_map>

#include "base/parallel.h"
#include "base/profile_range.h"
#include "job/sampling/compiled_job.h"
#include "python/in_parallel.h"

namespace raymill {
namespace {

// The boxes of so many objects, in all images together, are found at a time.
constexpr std::size_t kMostBoxes = 1 << 20;

// A camera fits its subject, and so has to wait for its scene.
struct NeedsScene {};

struct BatchedFrame {
    PlannedFrame planned;
    std::shared_ptr<const SceneRecord> scene;
    std::string error;
    ObjectStatsById stats;
};

class FrameBatch {
  public:
    FrameBatch(const FrameBatchContext& context, CallerArrays images, bool keep_going)
        : context_(context), images_(std::move(images)), keep_going_(keep_going) {}

    std::string run(const std::vector<std::uint64_t>& ids) {
        plan(ids);
        std::vector<PrefetchedFrame> scenes;
        scenes.reserve(groups_.size());
        for (const std::vector<uint32_t>& group : groups_)
            scenes.push_back(context_.loader.prefetch(ids[group[0]]));

        const Layer& instances = ImageLayers::kInstances;
        if (!images_.contains(instances.name)) {
            scratch_ = context_.renderer.arrays().allocate(ids.size() *
                                                           context_.layers.image_bytes(instances));
            images_[instances.name].address.data = scratch_.data;
        }
        try {
            for (std::size_t i = 0; i < groups_.size(); ++i)
                render(groups_[i], std::move(scenes[i]));
        } catch (...) {
            context_.renderer.finish();  // Kernels may still be writing to the scratch memory.
            throw;
        }
        measure_objects();
        return records();
    }

  private:
    void plan(const std::vector<std::uint64_t>& ids) {
        const ProfileRange range("plan frames");
        std::unordered_map<std::string, std::size_t> group_of;
        frames_.reserve(ids.size());
        for (const std::uint64_t id : ids) {
            if (id >= context_.job.frame_count())
                throw InputError(fmt::format("ids: there is no frame {}: the job's ids are 0 to {}",
                                             id, context_.job.frame_count() - 1));
            frames_.push_back({context_.planner.plan_view(id)});
            const auto [found, is_new] =
                group_of.try_emplace(context_.planner.scene_key(), groups_.size());
            if (is_new) groups_.emplace_back();
            groups_[found->second].push_back(static_cast<uint32_t>(frames_.size() - 1));
        }
        for_each_view(frames_.size(), [&](std::size_t i) {
            try {
                find_camera(frames_[i], [](Double3, const std::vector<std::string>&) -> double {
                    throw NeedsScene();
                });
            } catch (const NeedsScene&) {  // render() finds it
            }
        });
    }

    static void find_camera(BatchedFrame& frame, const SubjectRadius& radius) {
        try {
            frame.planned.frame.camera = frame.planned.camera(radius);
        } catch (const InputError& error) {
            frame.error = error.what();
        }
    }

    void render(const std::vector<uint32_t>& group, PrefetchedFrame prefetched) {
        if (context_.stop) throw Interrupted();
        const FrameTask first = context_.loader.load(std::move(prefetched));
        const Renderer::SharedSnapshot& snapshot = first.scene.snapshot;
        std::vector<FrameView> views;
        for (const uint32_t index : group) {
            BatchedFrame& frame = frames_[index];
            const FrameDescription& description = frame.planned.frame;
            frame.scene = first.scene.record;
            if (!description.camera && frame.error.empty())
                find_camera(frame, std::bind_front(&FrameLoader::radius_about, &context_.loader));
            if (!snapshot) frame.error = first.error;
            if (frame.error.empty())
                views.push_back({*description.camera, description.noise_key, index});
        }
        try {
            if (!views.empty())
                context_.layers.render(context_.renderer, snapshot, views, images_, context_.stop);
            if (snapshot) std::ranges::for_each(first.scene.record->warnings, context_.warn);
        } catch (const InputError& error) {
            for (const FrameView& view : views) frames_[view.image].error = error.what();
        }
        for (const uint32_t index : group) {
            if (!frames_[index].error.empty()) fail(index);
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

    std::string records() {
        const ProfileRange range("write records");
        const DeviceIdentity device = context_.renderer.identity();
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        const WorkerRecord worker{0, host.data(), device.id, device.model,
                                  watch_.seconds() / static_cast<double>(frames_.size())};
        std::vector<std::string> texts(frames_.size());
        for_each_view(frames_.size(), [&](std::size_t i) {
            BatchedFrame& frame = frames_[i];
            if (!frame.error.empty()) {
                texts[i] = failure_record(context_.job, frame.planned.frame, frame.error, worker);
                return;
            }
            ImageRecord images{{}, std::move(frame.stats), {}};
            if (auto warning = empty_frame_warning(*frame.scene, images.object_stats))
                images.warnings.push_back(*warning);
            texts[i] =
                frame_record(context_.job, frame.planned.frame, *frame.scene, images, worker);
        });
        return fmt::format("[{}]", fmt::join(texts, ","));
    }

    const FrameBatchContext& context_;
    CallerArrays images_;
    bool keep_going_;
    Stopwatch watch_;
    DeviceMemory scratch_;
    std::vector<BatchedFrame> frames_;
    std::vector<std::vector<uint32_t>> groups_;  // the frames of each scene
};

}  // namespace

std::string render_frames(const FrameBatchContext& context, const std::vector<std::uint64_t>& ids,
                          CallerArrays images, bool keep_going) {
    return ids.empty() ? "[]" : FrameBatch(context, std::move(images), keep_going).run(ids);
}

}  // namespace raymill
