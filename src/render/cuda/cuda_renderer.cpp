#include <fmt/format.h>

#include <list>

#include "base/error.h"
#include "base/profile_range.h"
#include "kernels/cuda/clips.h"
#include "kernels/cuda/geometry_gradients.h"
#include "render/cuda/cuda_arrays.h"
#include "render/cuda/cuda_denoiser.h"
#include "render/cuda/cuda_devices.h"
#include "render/cuda/cuda_readback.h"
#include "render/cuda/cuda_replayer.h"
#include "render/cuda/cuda_tracer.h"
#include "render/frame_motion.h"
#include "render/renderer.h"

namespace raymill {
namespace {

constexpr std::size_t kBytesPerPath = CudaTracer::kBytesPerPath;

// With fewer than kFewestPaths in flight, a frame would take far too long. With fewer than
// kAmplePaths, the GPU is not full.
constexpr uint32_t kFewestPaths = 1u << 14;
constexpr uint32_t kAmplePaths = 1u << 22;

// The most memory for the images of all frames in flight, if there are several.
constexpr std::uint64_t kMostReadbackBytes = 256 << 20;

// Small frames of one scene are gathered into a wave of at most so many paths and frames.
constexpr std::uint64_t kGatheredPaths = 1u << 20;
constexpr std::uint64_t kGatheredFrames = 16;

// The most memory of earlier scenes that is kept for reuse.
constexpr std::uint64_t kMostIdleBytes = std::uint64_t{2} << 30;

class CudaRenderer : public Renderer {
  public:
    explicit CudaRenderer(const CudaOptions& options)
        : options_(options),
          properties_(open_device(options.ordinal)),
          budget_{options.memory_bytes > 0 ? options.memory_bytes : GpuBudget::kNoCap},
          memory_at_start_(std::min(budget_.cap, free_gpu_bytes())),
          scenes_(budget_, std::min(kMostIdleBytes, room() / 16)),
          tracer_(static_cast<uint32_t>(properties_.multiProcessorCount), budget_, heartbeat),
          arrays_(options.ordinal, scenes_.pool(), stream_),
          replayer_(static_cast<uint32_t>(properties_.multiProcessorCount), budget_, heartbeat,
                    stream_) {}

    DeviceIdentity identity() const override {
        return {"GPU-" + uuid_of(properties_).substr(0, 8), properties_.name};
    }

    std::optional<std::uint64_t> device_memory() const override { return memory_at_start_; }
    std::uint64_t uploads() const override { return scenes_.uploads(); }
    std::uint64_t bytes_in_use() const override { return budget_.used; }
    DeviceArrays& arrays() override { return arrays_; }

    // The choice does not depend on the memory that happens to be free, because it changes bytes.
    std::optional<std::string> why_no_denoiser() override {
        if (denoiser_ || denoiser_refusal_) return denoiser_refusal_;
        const Heartbeat::Busy busy(heartbeat);
        if (room() < 4 * OidnFilter::kGpuBytes)
            return denoiser_refusal_ = "denoising on the GPU needs 2 GiB of its memory";
        try {
            denoiser_.emplace(options_.ordinal, budget_);
        } catch (const RunError& error) {
            denoiser_refusal_ = error.what();
        }
        return denoiser_refusal_;
    }

    void upload(const SharedSnapshot& scene) override {
        const Heartbeat::Busy busy(heartbeat);
        retry_on_oom(*scene, [&] { scenes_.copy_of(scene); });
    }

    void keep(const SharedSnapshot& scene) override { scenes_.keep(scene); }

    void start_after(void* stream) override {
        scenes_.drop_expired_scenes();
        for (WorkInFlight& work : unread_) {
            if (work.scene && work.end.has_passed()) work.let_go();
        }
        meeting_.record(static_cast<cudaStream_t>(stream));
        meeting_.stream_wait(stream_.get());
    }

    // The end of each piece of work has already been joined to `stream_`.
    void finish_before(void* stream) override {
        meeting_.record(stream_.get());
        meeting_.stream_wait(static_cast<cudaStream_t>(stream));
        is_tracer_behind_ = true;
    }

    void finish() override {
        const Heartbeat::Busy busy(heartbeat);
        stream_.spin();
        drain();
        is_tracer_behind_ = true;
    }

    bool render_into(const SharedSnapshot& scene, const BatchRequest& batch,
                     std::span<const PassFormat> passes, std::span<void* const> buffers,
                     const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        // Only the first batch of a call waits for `stream_`, so that the others overlap with it.
        if (std::exchange(is_tracer_behind_, false)) {
            meeting_.record(stream_.get());
            tracer_.start_after(meeting_);
        }
        WorkInFlight& work = next_unread();
        image_bytes_ = 0;
        const CudaStream* stream = nullptr;
        retry_on_oom(*scene, [&] { stream = trace(scene, batch, passes, buffers, work, stop); });
        if (stream == nullptr) return false;
        work.end.record(stream->get());
        work.end.stream_wait(stream_.get());
        return true;
    }

    bool differentiate(const SharedSnapshot& scene, const BatchRequest& batch,
                       const GradientRequest& request, const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        const ProfileRange range("launch replay");
        WorkInFlight& work = next_unread();
        std::vector<ViewGroup> groups = group_views(batch, scene->geometry->origin);
        std::optional<GradientTables> tables;
        ReplayView replay{.adjoints = request.images.adjoints, .environment = request.environment};
        const ConstantOutput* constants = nullptr;
        image_bytes_ = 0;
        retry_on_oom(*scene, [&] {
            tables.emplace(
                request, *scene,
                replayer_.reserve(GradientTables::count_sums(request), scene->features()));
            work.tables = request.images.owners;
            replay.materials = upload_for(work, scene->materials->parameters);
            replay.parameters = upload_for(work, tables->parameters);
            constants = upload_for(work, tables->constants);
            upload_scene(scene, groups, work);
        });
        const CudaReplayer::Inputs inputs{work.scene->view, request.images, *tables, constants,
                                          replay};
        const bool is_whole = std::ranges::all_of(groups, [&](ViewGroup& group) {
            if (request.images.adjoints.color == nullptr) group.params.bounces = 0;
            return replayer_.replay(inputs, group.params, stop);
        });
        work.end.record(stream_.get());
        return is_whole;
    }

    std::optional<GeometryGradients> differentiate_geometry(
        const SharedSnapshot& scene, const BatchRequest& batch, const GeometryRequest& request,
        const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        const GeometryKernels kernels{
            arrays_,
            [&](const GeometryLaunch& launch) {
                heartbeat.beat();
                launch_geometry_term(stream_.get(), launch);
            },
            [&](const GeometryRows& rows) { launch_flush(stream_.get(), rows); }, 1u << 24};
        WorkInFlight& work = next_unread();
        std::vector<ViewGroup> no_groups;
        std::optional<GeometryGradients> gradients;
        image_bytes_ = 0;
        retry_on_oom(*scene, [&] {
            upload_scene(scene, no_groups, work);
            gradients =
                sum_geometry_gradients(*scene, work.scene->view, batch, request, kernels, stop);
        });
        work.end.record(stream_.get());
        return gradients;
    }

    // A frame waits for others only if it is like the one before. So a new scene is tried at once,
    // and it is the frame's own submission that fails if the scene does not fit.
    bool submit(const SharedSnapshot& scene, const RenderRequest& request,
                const std::atomic<bool>& stop) override {
        const Heartbeat::Busy busy(heartbeat);
        const bool is_alike = !slots_.empty() && last_scene_.lock() == scene &&
                              slots_.back().batch.settings == request.settings &&
                              slots_.back().passes == request.passes;
        const std::uint64_t most_frames = is_alike ? frames_per_wave(request) : 1;
        if (most_frames == 1) launch_gathered();
        if (stop) return false;
        if (gathering_) {
            slots_.back().add(request);
        } else {
            if (spare_slots_.empty()) spare_slots_.emplace_back(budget_);
            spare_slots_.front().start(request, *scene);
            if (most_frames == 1 && !launch(spare_slots_.front(), scene, stop)) return false;
            slots_.splice(slots_.end(), spare_slots_, spare_slots_.begin());
            last_scene_ = scene;
            if (most_frames > 1) gathering_ = scene;
        }
        if (slots_.back().frames_left() == most_frames) launch_gathered();
        return true;
    }

    RenderResult wait() override {
        const Heartbeat::Busy busy(heartbeat);
        if (slots_.size() == 1) launch_gathered();
        RenderResult result = slots_.front().collect();
        if (slots_.front().frames_left() == 0)
            spare_slots_.splice(spare_slots_.begin(), slots_, slots_.begin());
        return result;
    }

    void discard() override {
        const Heartbeat::Busy busy(heartbeat);
        gathering_ = nullptr;
        drain();
        spare_slots_.splice(spare_slots_.end(), slots_);
    }

    std::size_t max_in_flight(const RenderRequest& request) const override {
        const std::size_t waves = waves_in_flight(request, frames_per_wave(request));
        std::size_t frames = waves;
        auto slot = slots_.rbegin();
        for (std::size_t i = 1; i < waves && slot != slots_.rend(); ++i)
            frames += (slot++)->frames_left() - 1;
        return frames;
    }

    std::uint64_t rays_traced() override {
        const Heartbeat::Busy busy(heartbeat);
        return tracer_.rays_traced();
    }

  private:
    // A long frame gains nothing from the next, which would only hold it back from the disk. Short
    // ones queue up, so that the GPU has work while this thread uploads, or waits for a core.
    std::size_t waves_in_flight(const RenderRequest& request, std::uint64_t frames_in_each) const {
        const std::uint64_t pixels =
            frames_in_each * request.settings.width * request.settings.height;
        const std::uint64_t paths = pixels * request.settings.samples;
        const std::uint64_t capacity = std::max<std::uint64_t>(
            std::min<std::uint64_t>(options_.wave_paths, capped_paths()), 1);
        if (paths > capacity * CudaTracer::kWavesAhead) return 1;
        const std::uint64_t most_bytes = pixels * request.passes.size() * sizeof(Vec4);
        const std::uint64_t slots = CudaTracer::slots_for(paths, static_cast<uint32_t>(capacity));
        const std::uint64_t waves_in_each = (paths * slots - 1) / capacity + 1;
        return std::clamp<std::uint64_t>(readback_room() / most_bytes, 1,
                                         std::max(slots, CudaTracer::kWavesAhead / waves_in_each));
    }

    // Frames are gathered only while there is room for as many waves as ever.
    std::uint64_t frames_per_wave(const RenderRequest& request) const {
        if (request.has_amodal_masks || request.motion ||
            std::ranges::any_of(request.passes, &PassFormat::denoised))
            return 1;
        const RenderSettings& settings = request.settings;
        std::uint64_t frames = std::min(
            kGatheredFrames, kGatheredPaths / settings.width / settings.height / settings.samples);
        while (frames > 1 && waves_in_flight(request, frames) < CudaTracer::kWavesAhead)
            frames /= 2;
        return std::max<std::uint64_t>(frames, 1);
    }

    WorkInFlight& next_unread() {
        WorkInFlight& work = unread_[unread_count_++ % unread_.size()];
        work.end.wait();
        work.let_go();
        return work;
    }

    // If memory runs out, the work is tried again without the earlier scenes, and then once more
    // with nothing else on the GPU.
    template <class Work>
    void retry_on_oom(const SceneSnapshot& scene, const Work& work) {
        for (int failures = 0;; ++failures) {
            try {
                return work();
            } catch (const OutOfGpuMemory& error) {
                drain();
                scenes_.forget_scene();
                if (failures > 0) free_all();
                if (failures > 1) blame_for(error, scene);
            }
        }
    }

    // Finishes the frames in flight. Their images stay on the host.
    void drain() {
        tracer_.wait();
        replayer_.wait();
        if (denoiser_) denoiser_->wait();
        if (unread_count_ > 0) stream_.wait();
        for (WorkInFlight& work : unread_) work.let_go();
        for (std::list<ReadbackSlot>* slots : {&slots_, &spare_slots_}) {
            for (ReadbackSlot& slot : *slots) slot.work.let_go();
        }
    }

    // The GPU must have been drained.
    void free_all() {
        tracer_.release();
        replayer_.release();
        if (denoiser_) denoiser_->release();
        for (std::list<ReadbackSlot>* slots : {&slots_, &spare_slots_}) {
            for (ReadbackSlot& slot : *slots) slot.release_device_memory();
        }
        scenes_.free_idle();
        free_paths_ = 0;
    }

    std::uint64_t room() const {
        return std::min<std::uint64_t>(budget_.cap, properties_.totalGlobalMem);
    }
    std::uint64_t readback_room() const { return std::min(kMostReadbackBytes, room() / 16); }

    // A scene is not to blame if it is small beside what other processes, or the images, have
    // taken.
    [[noreturn]] void blame_for(const OutOfGpuMemory& error, const SceneSnapshot& scene) const {
        const std::uint64_t room = this->room();
        const std::uint64_t needed = scene.bytes();
        const std::uint64_t rest = image_bytes_ + kFewestPaths * kBytesPerPath;
        if (rest < room && needed > (room - rest) / 2) {
            throw InputError(fmt::format(
                "the scene takes {} MiB, and does not fit with its frames in the {} MiB {}",
                (needed >> 20) + 1, room >> 20,
                room == budget_.cap ? "that --gpu-memory allows" : "of the GPU"));
        }
        throw RunError(fmt::format(
            "{}. {}", error.what(),
            rest < room ? "If processes share this GPU, give each its part with --gpu-memory"
                        : fmt::format("A frame alone takes {} MiB", (rest >> 20) + 1)));
    }

    template <class Entry>
    const Entry* upload_for(WorkInFlight& work, const std::vector<Entry>& table) {
        const std::shared_ptr<CudaBuffer> copy = scenes_.upload(table);
        work.tables.push_back(copy);
        return copy ? copy->data<Entry>() : nullptr;
    }

    // Points each group to its views on the GPU. All later kernels wait for every upload so far.
    void upload_scene(const SharedSnapshot& scene, std::vector<ViewGroup>& groups,
                      WorkInFlight& work) {
        work.scene = scenes_.copy_of(scene);
        for (ViewGroup& group : groups) {
            group.params.views = upload_for(work, group.views);
            group.params.camera_keys = upload_for(work, group.camera_keys);
        }
        if (const CudaEvent* uploaded = scenes_.finish_uploads()) {
            tracer_.start_after(*uploaded);
            replayer_.start_after(*uploaded);
            if (unread_count_ > 0) uploaded->stream_wait(stream_.get());
        }
    }

    // Returns a step for each flow pass of each group. Three frames in a row read each step's
    // scene, so it is kept.
    std::vector<OtherStep> upload_other_steps(const SharedSnapshot& scene,
                                              const std::vector<ViewGroup>& groups,
                                              const std::vector<PassType>& flows,
                                              WorkInFlight& work) {
        std::vector<OtherStep> others;
        if (flows.empty()) return others;
        scenes_.drop_expired_scenes();
        scenes_.keep(scene);
        for (const ViewGroup& group : groups) {
            for (const PassType pass : flows) {
                const FlowTables tables(scene, group.first->camera, group.first->motion.get(),
                                        pass);
                scenes_.keep(tables.other);
                const std::shared_ptr<const CudaScene> copy = scenes_.copy_of(tables.other);
                work.tables.push_back(copy);
                others.push_back({copy->view, tables.camera, upload_for(work, tables.changes),
                                  upload_for(work, tables.counterparts)});
            }
        }
        return others;
    }

    // Returns the stream in which the buffers will be complete, or null after a stop.
    const CudaStream* trace(const SharedSnapshot& scene, const BatchRequest& batch,
                            std::span<const PassFormat> passes, std::span<void* const> addresses,
                            WorkInFlight& work, const std::atomic<bool>& stop) {
        const DisplayTransform display = to_display_transform(batch.settings);
        if (std::ranges::none_of(passes, &PassFormat::denoised))
            return trace_noisy(scene, batch, {display, passes, addresses}, work, stop);
        const CudaStream* stream = nullptr;
        for (const FrameView& view : batch.views) {
            const RenderSettings& settings = batch.settings;
            PassTargets noisy = targets_of_image(passes, addresses, false, view.image, settings);
            const PassTargets denoised =
                targets_of_image(passes, addresses, true, view.image, settings);
            const auto inputs = denoiser_.value().start_frame(settings.width, settings.height);
            for (std::size_t i = 0; i < inputs.size(); ++i)
                noisy.add(kDenoiserInputs[i], inputs[i]);
            stream = trace_noisy(scene, {settings, {{view.camera, view.noise_key, 0, view.motion}}},
                                 {display, noisy.passes, noisy.addresses}, work, stop);
            if (stream == nullptr) break;
            stream = &denoiser_->denoise(
                *stream, RenderBuffers(display, denoised.passes, denoised.addresses).buffers);
        }
        return stream;
    }

    const CudaStream* trace_noisy(const SharedSnapshot& scene, const BatchRequest& batch,
                                  const RenderBuffers& buffers, WorkInFlight& work,
                                  const std::atomic<bool>& stop) {
        std::vector<ViewGroup> groups =
            group_views(batch, scene->geometry->origin, !buffers.flows.empty());
        const std::vector<OtherStep> others =
            upload_other_steps(scene, groups, buffers.flows, work);
        auto other = others.begin();
        upload_scene(scene, groups, work);

        const ProfileRange range("launch waves");
        const bool is_sampled = buffers.has_color || buffers.has_features;
        const CudaStream* stream = nullptr;
        for (const ViewGroup& group : groups) {
            if (stream != nullptr) stream->wait();
            stream = tracer_.trace(work.scene->view, group.params, buffers,
                                   is_sampled ? capacity_for(group.params) : 0, stop);
            if (stream == nullptr) break;
            for (const PassType pass : buffers.flows)
                launch_flow(stream->get(), work.scene->view, group.params, *other++, pass,
                            buffers.buffers);
        }
        if (stream == nullptr) drain();  // the waves that were launched still write to the buffers
        return stream;
    }

    bool launch(ReadbackSlot& slot, const SharedSnapshot& scene, const std::atomic<bool>& stop) {
        image_bytes_ = slot.bytes();
        const CudaStream* stream = nullptr;
        retry_on_oom(*scene, [&] {
            const AmodalTile* tiles = upload_for(slot.work, slot.amodal.tiles);
            const Vec4* points = upload_for(slot.work, slot.track_points);
            stream = trace(scene, slot.batch, slot.passes, slot.reserve(), slot.work, stop);
            if (stream == nullptr || (tiles == nullptr && points == nullptr)) return;
            const RenderParams params = group_views(slot.batch, scene->geometry->origin)[0].params;
            if (points != nullptr)
                launch_tracks(stream->get(), slot.work.scene->view, params, points,
                              static_cast<uint32_t>(slot.track_points.size()), slot.track_rows());
            if (tiles == nullptr) return;
            launch_amodal(stream->get(), slot.work.scene->view, params,
                          {tiles, static_cast<uint32_t>(slot.amodal.tiles.size()),
                           slot.amodal.word_count(), slot.amodal_words()});
        });
        if (stream != nullptr) slot.download(*stream);
        return stream != nullptr;
    }

    // The scene has fitted for a frame like these, so it is not to blame for a lack of memory now.
    void launch_gathered() {
        if (!gathering_) return;
        try {
            launch(slots_.back(), std::exchange(gathering_, nullptr), false);
        } catch (const InputError& error) {
            throw RunError(error.what());
        }
    }

    // On a card that is small or shared, the waves take no more than half of the free memory.
    uint32_t capacity_for(const RenderParams& params) {
        if (free_paths_ == 0) free_paths_ = free_gpu_bytes() / 2 / kBytesPerPath;
        const std::uint64_t wanted = std::min<std::uint64_t>(
            std::uint64_t{params.pixel_count()} * params.samples, options_.wave_paths);
        if (capped_paths() < std::min<std::uint64_t>(wanted, kAmplePaths)) scenes_.free_idle();
        const std::uint64_t paths =
            std::min({std::uint64_t{options_.wave_paths}, free_paths_, capped_paths()});
        if (paths < std::min<std::uint64_t>(wanted, kFewestPaths))
            throw OutOfGpuMemory("the GPU has no memory left for paths");
        return static_cast<uint32_t>(paths);
    }

    // Room is left for more readback slots, or the next frame would have to free the scene to get
    // one.
    std::uint64_t capped_paths() const {
        constexpr std::uint64_t kCounterBytes = 256 << 10;  // and the rounding of the arrays
        const std::uint64_t left = budget_.cap - (budget_.used - tracer_.bytes());
        const std::uint64_t kept = kCounterBytes + readback_room();
        return (std::max(left, kept) - kept) / kBytesPerPath;
    }

    CudaOptions options_;
    cudaDeviceProp properties_;  // initialising it selects the device, so it precedes all resources
    GpuBudget budget_;
    std::uint64_t memory_at_start_;
    std::uint64_t free_paths_ = 0;
    std::uint64_t image_bytes_ = 0;  // of the last frame
    CudaSceneCache scenes_;
    std::list<ReadbackSlot> slots_, spare_slots_;
    std::weak_ptr<const SceneSnapshot> last_scene_;  // of the last submission
    SharedSnapshot gathering_;  // of the last slot, if that has not been launched
    CudaTracer tracer_;
    std::optional<CudaDenoiser> denoiser_;
    std::optional<std::string> denoiser_refusal_;

    // Only a client with memory of its own on the GPU uses the rest.
    CudaStream stream_;
    CudaEvent meeting_;
    bool is_tracer_behind_ = true;  // The tracer's streams have yet to wait for `stream_`.
    std::array<WorkInFlight, CudaTracer::kWavesAhead> unread_;
    std::size_t unread_count_ = 0;
    CudaArrays arrays_;
    CudaReplayer replayer_;
};

}  // namespace

std::unique_ptr<Renderer> open_cuda_renderer(const CudaOptions& options) {
    return std::make_unique<CudaRenderer>(options);
}

}  // namespace raymill
