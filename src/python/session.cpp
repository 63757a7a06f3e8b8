#include "python/session.h"

#include "base/cgroup.h"
#include "job/format/grammar.h"
#include "job/format/read_camera.h"
#include "job/schema/portable.h"
#include "loader/loader_pool.h"
#include "python/in_parallel.h"

namespace raymill {
namespace {

Job open_client_job(const SessionOptions& options) {
    JobDocument document = options.is_json ? assemble_job_from_text(options.job, options.overrides)
                                           : assemble_job(options.job, options.overrides);
    document.sources.make_folders_absolute();
    document.sources.takes_arrays = true;
    return compile_job(std::move(document));
}

std::unique_ptr<Renderer> open_client_renderer(const SessionOptions& options) {
    if (options.ordinal == kHost) return open_cpu_renderer();
    const std::size_t count = list_cuda_cards().size();
    if (static_cast<std::size_t>(options.ordinal) >= count)
        throw InputError(
            fmt::format("device: there is no cuda:{}; this process sees cuda:0 to cuda:{}",
                        options.ordinal, count - 1));
    // Half the program's paths cost a few percent of speed, and leave 3 GiB more for a network.
    return open_cuda_renderer(
        {.ordinal = options.ordinal, .wave_paths = 1u << 24, .memory_bytes = options.gpu_bytes});
}

LoadOptions load_options_for(const SessionOptions& options) {
    LoadOptions loading;
    if (std::error_code ignored;
        !options.is_json && std::filesystem::is_directory(options.job, ignored))
        loading.job_folder = std::filesystem::absolute(options.job);
    return loading;
}

// The renderer shares its machine and its GPU with a trainer, and perhaps with other ranks.
CacheLimits cache_limits_for(const SessionOptions& options, const Renderer& renderer) {
    const std::uint64_t host = memory_limit() / 16;
    const std::uint64_t device = options.gpu_bytes > 0
                                     ? options.gpu_bytes / 2
                                     : renderer.device_memory().value_or(8 * host) / 8;
    return {std::min(host, device), allowed_cores()};
}

// With seed 0, the first view has the noise of frame 0 itself.
std::uint64_t noise_of_view(std::uint64_t first_frame, std::uint64_t seed, std::uint64_t view) {
    return seed == 0 && view == 0 ? first_frame : mix_bits(mix_bits(first_frame + seed) + view);
}

std::optional<std::size_t> length_of_list(const CallViews& views) {
    return views.scenes.size() == 1 ? std::nullopt : std::optional(views.scenes.size());
}

}  // namespace

// Everything that holds futures of the cache.
struct Session::Loaders {
    explicit Loaders(Session& session)
        : requester(session.cache_, true),
          sync(session.cache_, session.job_.scene,
               {std::bind_front(&MeshStore::build, &session.meshes_),
                std::bind_front(&ArrayStore::map_of, &session.arrays_)},
               &session.stop_),
          frames(session.job_, session.cache_, FrameLoader::Purpose::render, true, &session.stop_) {
    }

    SceneRequester requester;
    SceneSync sync;
    FrameLoader frames;
};

Session::Session(const SessionOptions& options, const std::atomic<bool>& stop)
    : stop_(stop),
      job_(open_client_job(options)),
      layers_(job_),
      renderer_(open_client_renderer(options)),
      cache_(load_options_for(options),
             pooled_loader(options.loader, {}, [&stop] { return stop.load(); }),
             cache_limits_for(options, *renderer_)),
      arrays_(renderer_->arrays()),
      meshes_(load_options_for(options)),
      overlay_(job_, arrays_),
      planner_(job_),
      loaders_(std::make_unique<Loaders>(*this)) {
    for (const std::string& warning : job_.warnings) warn(warning);
    if (layers_.needs_denoiser() && options.ordinal != kHost) {
        if (const auto reason = renderer_->why_no_denoiser()) warn(cpu_denoiser_notice(*reason));
    }
    load_first_scene();
}

// After a fault of the GPU there is nothing to wait for.
Session::~Session() {
    try {
        renderer_->finish();
    } catch (const RunError&) {
    }
}

// A file that a parameter names fails only the frames that show it, so it is no reason not to open.
void Session::load_first_scene() {
    const auto lacks_mesh = [](const PlacedObject& object) {
        return object.description->lacks_mesh;
    };
    if (std::ranges::any_of(job_.scene.objects, lacks_mesh)) return;
    try {
        const LoadedScene loaded = loaders_->sync.load(
            *loaders_->requester.request(std::make_shared<SceneDescription>(job_.scene)));
        renderer_->upload(loaded.snapshot);
        first_scene_ = MeasuredScene::of(loaded);
    } catch (const InputError&) {
        if (!job_.has_varying_files) throw;
        loaders_->sync.load(*loaders_->requester.request(
            std::make_shared<SceneDescription>(fixed_part(job_.scene))));
    }
}

Json Session::description() const {
    Json view_sets = Json::array();
    Json listed = Json::array();
    for (const Layer& layer : layers_.layers()) {
        const PassFormat format = ImageLayers::format_of(layer);
        listed.push_back({{"name", layer.name},
                          {"channels", format.channels},
                          {"dtype", format.type == SampleType::integer ? "int32" : "float32"},
                          {"has_gradient", ImageLayers::has_gradient(layer)}});
    }
    for (const ViewSet& set : job_.view_sets)
        view_sets.push_back(Json::array(
            {set.split.empty() ? Json() : Json(set.split), set.count * job_.frames_per_view()}));
    Json splits = Json::array();
    for (const auto& split : job_.splits) splits.push_back(split.first);
    return {{"width", job_.render.width},
            {"height", job_.render.height},
            {"frame_count", job_.frame_count()},
            {"categories", job_.categories},
            {"splits", splits},
            {"has_amodal_masks", has_amodal_masks(job_.outputs)},
            {"steps", job_.time ? Json(job_.frames_per_view()) : Json()},
            {"tracks", has_tracks(job_.outputs) ? job_.render.tracks : 0},
            {"objects", job_.compiled->root()["scene"]["objects"].keys()},
            {"view_sets", view_sets},
            {"layers", listed}};
}

// The caller may free its arrays once a call has failed, so the device must have finished by then.
template <class Work>
auto Session::call(CallerStream stream, const Work& work) {
    arrays_.start_call();
    meshes_.start_call();
    overlay_.start_call();
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Python has the stream as an integer.
    void* const handle = reinterpret_cast<void*>(stream.value_or(0));
    for (;;) {
        try {
            renderer_->start_after(handle);
            auto result = work();
            stream ? renderer_->finish_before(handle) : renderer_->finish();
            return result;
        } catch (const Interrupted&) {
            renderer_->finish();
            // A load that was cut short is tried again once no future refers to it. It may be one
            // that an earlier call began.
            loaders_ = std::make_unique<Loaders>(*this);
            if (stop_) throw;
        } catch (...) {
            renderer_->finish();
            throw;
        }
    }
}

Session::Shown Session::show(const CallViews& views, const GivenCameras& cameras, std::size_t scene,
                             bool for_gradients) {
    Shown shown{overlay_.lay(views.scenes[scene])};
    const auto emits = [](const GivenValue& value) {
        const PropertyInfo* property = value.key.property;
        return value.parameter != 0 &&
               (property != nullptr ? property->property == Property::emission
                                    : value.key.path[0] == "lights");
    };
    const bool has_lights = std::ranges::any_of(
        shown.overlaid.given.entries,
        [&](const auto& entry) { return std::ranges::any_of(entry.second.values, emits); });
    meshes_.set_refitting(!ScenePlacer::has_work(*shown.overlaid.description));
    const LoadedScene loaded = loaders_->sync.load(
        *loaders_->requester.request(shown.overlaid.description),
        for_gradients && has_lights ? LightSampling::for_gradients : LightSampling::by_power);
    for (const std::string& warning : loaded.record->warnings) warn(warning);
    shown.loaded = loaded;

    // Frame 0's camera stays where it is, whatever the values do to its subject.
    const SceneMeasure measure = measurer_.of([loaded] { return MeasuredScene::of(loaded); });
    const bool is_first =
        first_scene_.geometry && !shown.overlaid.given.entries.contains({"camera"});
    const CameraDescription fallback =
        is_first && first_camera_
            ? *first_camera_
            : overlay_.camera_of(shown.overlaid, first_scene_.geometry ? first_measure_ : measure);
    if (is_first) first_camera_ = fallback;

    const Json fallback_json = camera_json(fallback);
    shown.camera = [=, this, &cameras](const OverlaidScene& moved, std::size_t view,
                                       const Json& keys) {
        if (!moved.given.entries.contains({"camera"}))
            return cameras.camera(view, keys, fallback, fallback_json, job_.render, measure);
        const CameraDescription own =
            overlay_.camera_of(moved, first_scene_.geometry ? first_measure_ : measure);
        return cameras.camera(view, keys, own, camera_json(own), job_.render, measure);
    };
    const std::uint64_t noise = overlay_.noise_key();
    shown.views.resize(length_of_list(views) ? 1 : cameras.count());
    for_each_view(shown.views.size(), [&](std::size_t i) {
        const std::size_t view = scene + i;
        shown.views[i] = {cameras.camera(view, cameras.keys_of(view), fallback, fallback_json,
                                         job_.render, measure),
                          noise_of_view(noise, views.seed, view), static_cast<uint32_t>(view)};
    });
    return shown;
}

void Session::for_each_snapshot(const Shown& shown,
                                const std::function<void(const Renderer::SharedSnapshot&,
                                                         const std::vector<FrameView>&)>& use) {
    if (shown.loaded.has_camera_lights) {
        for (const FrameView& view : shown.views)
            use(loaders_->sync.seen_from(view.camera), {view});
    } else if (!shown.views.empty()) {
        use(shown.loaded.snapshot, shown.views);
    }
}

std::vector<JsonTokens> Session::frames(const std::vector<std::uint64_t>& ids,
                                        const CallerArrays& images, CallerStream stream,
                                        bool keep_going) {
    return call(stream, [&] {
        return render_frames({job_, layers_, planner_, loaders_->frames, recurring_, *renderer_,
                              stop_, std::bind_front(&Session::warn, this)},
                             ids, images, keep_going);
    });
}

void Session::render(const CallViews& views, const CallerArrays& images, CallerStream stream) {
    const GivenCameras cameras(views.cameras, length_of_list(views));
    call(stream, [&] {
        for (std::size_t scene = 0; scene < views.scenes.size(); ++scene) {
            for_each_snapshot(show(views, cameras, scene, false),
                              [&](const auto& snapshot, const auto& own) {
                                  layers_.render(*renderer_, snapshot, own, images, stop_);
                              });
        }
        return true;
    });
}

void Session::send(const HostGradients& sums, const CallerArrays& gradients) {
    for (const auto& [key, values] : sums) {
        if (!values.empty())
            renderer_->arrays().copy(const_cast<void*>(gradients.at(key).address.data),
                                     values.data(), values.size() * sizeof(float));
    }
}

void Session::backward_of_scene(const Shown& shown, const GivenCameras& cameras,
                                const std::vector<ImageLayers::AdjointGroup>& groups,
                                GradientRequest request, const CallerArrays& gradients,
                                HostGradients& of_cameras) {
    HostGradients of_geometry;
    for (const auto& [key, gradient] : gradients) {
        if (ValueKey(key).moves_geometry()) {
            of_geometry[key].resize(gradient.size());
        } else {
            renderer_->arrays().clear(const_cast<void*>(gradient.address.data),
                                      gradient.size() * sizeof(float));
        }
    }
    for_each_snapshot(shown, [&](const auto& snapshot, const auto& own) {
        for (const ImageLayers::AdjointGroup& group : groups) {
            const BatchRequest batch = layers_.batch_for(own, group.noisy_samples);
            const Adjoints& adjoints = group.images.adjoints;
            request.images = group.images;
            if (gradients.size() > of_geometry.size() &&
                (adjoints.color != nullptr || adjoints.has_features()) &&
                !renderer_->differentiate(snapshot, batch, request, stop_))
                throw Interrupted();
            if (of_geometry.empty() && of_cameras.empty()) continue;
            geometry_backward_.add({shown.overlaid, shown.loaded, cameras, shown.camera},
                                   loaders_->sync, snapshot, batch, group.images, of_geometry,
                                   of_cameras, stop_);
        }
    });
    send(of_geometry, gradients);
}

void Session::backward(const CallViews& views, const CallerArrays& adjoints,
                       const std::vector<CallerArrays>& gradients, const CallerArrays& of_cameras,
                       CallerStream stream) {
    const GivenCameras cameras(views.cameras, length_of_list(views));
    call(stream, [&] {
        HostGradients camera_sums;
        for (const auto& [key, gradient] : of_cameras) camera_sums[key].resize(gradient.size());
        std::vector<ImageLayers::AdjointGroup> groups;
        for (std::size_t scene = 0; scene < views.scenes.size(); ++scene) {
            const Shown shown = show(views, cameras, scene, true);
            GradientRequest request = shown.overlaid.request_for(gradients.at(scene));
            if (scene == 0)
                groups = layers_.take_adjoints(adjoints, cameras.count(), renderer_->arrays());
            backward_of_scene(shown, cameras, groups, std::move(request), gradients[scene],
                              camera_sums);
        }
        send(camera_sums, of_cameras);
        // A NaN is an error even if no gradient was asked for.
        for (const ImageLayers::AdjointGroup& group : groups) group.images.bounds.get();
        return true;
    });
}

std::vector<std::uint32_t> Session::variants_of_split(const std::string& split) const {
    constexpr std::uint64_t kMostVariants = 50'000'000;
    const std::uint64_t count = job_.frame_count() / job_.frames_per_variant();
    if (count > kMostVariants)
        throw InputError(fmt::format(
            R"(split: the job's "splits" can share out {} variants here, and it has {}; lower its draws)",
            kMostVariants, count));
    std::vector<std::uint32_t> variants;
    for (std::uint32_t variant = 0; variant < count; ++variant) {
        if (stop_) throw Interrupted();
        if (split_of_variant(job_, variant) == split) variants.push_back(variant);
    }
    return variants;
}

SceneValue Session::value(const std::string& key) {
    return call(std::nullopt, [&] {
        const auto requested =
            loaders_->requester.request(std::make_shared<SceneDescription>(job_.scene));
        const auto camera = [&] {
            return overlay_.camera_of(overlay_.lay({}),
                                      first_scene_.geometry ? first_measure_ : SceneMeasure());
        };
        const auto object_to_world = [&](std::size_t index) {
            const LoadedScene loaded = loaders_->sync.load(*requested);
            for (const ObjectRecord& object : loaded.record->objects) {
                if (object.description->id == job_.scene.objects[index].description->id)
                    return object.to_world;
            }
            throw InputError("the object found no place in frame 0");
        };
        return read_scene_value(
            ValueKey(key),
            {portable(overlay_.checked(), scene_rule(), Defaults::keep), *requested, cache_,
             meshes_, camera, object_to_world, static_cast<double>(job_.render.width)});
    });
}

std::map<std::string, std::uint64_t> Session::statistics() const {
    return {{"loads", cache_.statistics().loads},
            {"builds", meshes_.builds()},
            {"uploads", renderer_->uploads()},
            {"gpu_bytes", renderer_->bytes_in_use()}};
}

void Session::warn(const std::string& message) {
    constexpr std::size_t kMostRemembered = 4096;
    if (warned_.size() == kMostRemembered) warned_.clear();
    if (warned_.insert(message).second) new_warnings_.push_back(message);
}

}  // namespace raymill
