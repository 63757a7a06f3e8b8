#include "frames/output_plan.h"

#include <algorithm>

#include "base/profile_range.h"
#include "dataset/write/amodal_file.h"
#include "image/npy.h"
#include "job/sampling/randomness.h"

namespace raymill {
namespace {

constexpr std::size_t kOwnRender = 0;
constexpr std::size_t kDenoisedRender = 1;

constexpr PassFormat kInstances{PassType::instance, SampleType::single, 1};
constexpr PassFormat kParts{PassType::part, SampleType::single, 1};

}  // namespace

std::size_t FrameImages::bytes() const {
    std::size_t total =
        amodal.words.size() * sizeof(amodal.words[0]) + tracks.size() * sizeof(Vec4);
    for (const std::vector<PassImage>& render : renders) {
        for (const PassImage& image : render) total += image.bytes.size();
    }
    return total;
}

OutputPlan::OutputPlan(const Job& job)
    : job_(job),
      has_amodal_masks_(has_amodal_masks(job.outputs)),
      has_tracks_(has_tracks(job.outputs)),
      renders_(2) {
    const auto need = [&](std::size_t render, PassFormat format) {
        std::vector<PassFormat>& passes = renders_[render].passes;
        if (std::count(passes.begin(), passes.end(), format) == 0) passes.push_back(format);
    };
    need(kOwnRender, kInstances);
    if (has_pass(job.outputs, PassType::part)) need(kOwnRender, kParts);
    for (const Output& output : job.outputs) {
        for (const Layer& layer : output.layers) {
            if (render_of(layer) == renders_.size()) renders_.push_back({layer.noisy_samples, {}});
            need(render_of(layer), format_of(layer, output.format));
        }
    }
    if (renders_[kDenoisedRender].passes.empty()) return;
    passes_with_denoiser_ = renders_[kOwnRender].passes;
    for (PassFormat format : renders_[kDenoisedRender].passes) {
        format.denoised = true;
        passes_with_denoiser_.push_back(format);
    }
    for (const PassFormat format : kDenoiserInputs) need(kOwnRender, format);
    denoiser_ = std::make_unique<Denoiser>();
}

bool OutputPlan::denoises_on(Renderer& renderer) const {
    return denoiser_ && !renderer.why_no_denoiser();
}

const std::vector<PassFormat>& OutputPlan::passes_of(std::size_t render, Renderer& renderer) const {
    return render == kOwnRender && denoises_on(renderer) ? passes_with_denoiser_
                                                         : renders_[render].passes;
}

bool OutputPlan::submit(Renderer& renderer, const Renderer::SharedSnapshot& scene,
                        const FrameDescription& frame,
                        const std::shared_ptr<const FrameMotion>& motion,
                        const std::atomic<bool>& stop) const {
    for (std::size_t i = 0; i < renders_.size(); ++i) {
        if (i == kDenoisedRender) continue;
        RenderRequest request{frame.camera.value(),
                              job_.render,
                              frame.noise_key,
                              passes_of(i, renderer),
                              has_amodal_masks_ && i == kOwnRender,
                              motion,
                              has_tracks_ && i == kOwnRender};
        if (i != kOwnRender) {
            request.settings.samples = renders_[i].noisy_samples;
            request.noise_key = noise_at(frame.noise_key, request.settings.samples);
        }
        if (!renderer.submit(scene, request, stop)) return false;
    }
    return true;
}

FrameImages OutputPlan::wait(Renderer& renderer) const {
    FrameImages images{std::vector<std::vector<PassImage>>(renders_.size())};
    for (std::size_t i = 0; i < renders_.size(); ++i) {
        if (i == kDenoisedRender) continue;
        RenderResult result = renderer.wait();
        images.renders[i] = std::move(result.images);
        if (i != kOwnRender) continue;
        images.amodal = std::move(result.amodal);
        images.tracks = std::move(result.tracks);
    }
    if (denoises_on(renderer)) {
        std::vector<PassImage>& own = images.renders[kOwnRender];
        const auto first = own.end() - std::ssize(renders_[kDenoisedRender].passes);
        images.renders[kDenoisedRender].assign(std::move_iterator(first),
                                               std::move_iterator(own.end()));
        own.erase(first, own.end());
    }
    return images;
}

std::size_t OutputPlan::max_in_flight(Renderer& renderer,
                                      const std::shared_ptr<const FrameMotion>& motion) const {
    return renderer.max_in_flight({.settings = job_.render,
                                   .passes = passes_of(kOwnRender, renderer),
                                   .has_amodal_masks = has_amodal_masks_,
                                   .motion = motion});
}

ImageRecord OutputPlan::postprocess(FrameImages& images, const SceneRecord& scene,
                                    Projection projection) const {
    if (denoiser_ && images.renders[kDenoisedRender].empty()) {
        const ProfileRange range("denoise");
        const auto input = [&](std::size_t i) -> const PassImage& {
            return find(images, kOwnRender, kDenoiserInputs[i]);
        };
        images.renders[kDenoisedRender] =
            denoiser_->denoise(noisy_image_of(input(0), input(1), input(2)),
                               to_display_transform(job_.render), renders_[kDenoisedRender].passes);
    }
    const PassImage& instances = find(images, kOwnRender, kInstances);
    ImageRecord record{{}, compute_object_stats(instances), {}};
    if (has_pass(job_.outputs, PassType::part))
        record.part_stats = compute_part_stats(instances, find(images, kOwnRender, kParts));
    if (has_amodal_masks_) record.amodal_stats = measure_amodal_masks(images.amodal, scene);
    if (auto warning = empty_frame_warning(scene, record.object_stats))
        record.warnings.push_back(std::move(*warning));
    for (const Output& output : job_.outputs) {
        if (!output.has_depth_scale()) continue;
        const PassImage& words =
            find(images, kOwnRender, format_of(output.layers[0], output.format));
        if (auto warning = lost_pixels_warning(output, job_.render, projection, instances, words))
            record.warnings.push_back(std::move(*warning));
    }
    return record;
}

std::string OutputPlan::encode(const Output& output, const FrameImages& images,
                               const SceneRecord& scene) const {
    if (output.format == FileFormat::json)
        return encode_amodal_masks(images.amodal, scene, job_.render);
    if (output.format == FileFormat::npy)
        return encode_npy("<f4", std::array<std::size_t, 2>{images.tracks.size(), 4},
                          std::as_bytes(std::span(images.tracks)));
    std::vector<const PassImage*> layers;
    layers.reserve(output.layers.size());
    for (const Layer& layer : output.layers)
        layers.push_back(&find(images, render_of(layer), format_of(layer, output.format)));
    return encode_output(output, layers, job_.render);
}

PassFormat OutputPlan::format_of(const Layer& layer, FileFormat format) const {
    return pass_format(layer.pass, format, job_.render);
}

// Returns one past the last index if there is no such render yet.
std::size_t OutputPlan::render_of(const Layer& layer) const {
    if (layer.denoised) return kDenoisedRender;
    std::size_t render = 0;
    while (render < renders_.size() && renders_[render].noisy_samples != layer.noisy_samples)
        ++render;
    return render;
}

const PassImage& OutputPlan::find(const FrameImages& images, std::size_t render,
                                  PassFormat format) const {
    const std::vector<PassFormat>& passes = renders_[render].passes;
    return images.renders[render].at(
        static_cast<std::size_t>(std::find(passes.begin(), passes.end(), format) - passes.begin()));
}

}  // namespace raymill
