#include "pipeline/output_plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "dataset/write/image_files.h"
#include "job/sampling/randomness.h"

namespace raymill {
namespace {

constexpr std::size_t kOwnRender = 0;
constexpr std::size_t kDenoisedRender = 1;

constexpr PassFormat kInstances{PassType::instance, SampleType::single, 1};
constexpr PassFormat kRawColor{PassType::color, SampleType::single, 4};
constexpr PassFormat kAlbedoGuide{PassType::albedo, SampleType::single, 3};
constexpr PassFormat kNormalGuide{PassType::normal_filtered, SampleType::single, 3};

}  // namespace

std::size_t FrameImages::bytes() const {
    std::size_t total = 0;
    for (const std::vector<PassImage>& render : renders) {
        for (const PassImage& plane : render) total += plane.bytes.size();
    }
    return total;
}

OutputPlan::OutputPlan(const Job& job) : job_(job), renders_(2) {
    const auto need = [&](std::size_t render, PassFormat kind) {
        std::vector<PassFormat>& kinds = renders_[render].kinds;
        if (std::count(kinds.begin(), kinds.end(), kind) == 0) kinds.push_back(kind);
    };
    need(kOwnRender, kInstances);
    for (const Output& output : job.outputs) {
        for (const Layer& layer : output.layers) {
            if (render_of(layer) == renders_.size()) renders_.push_back({layer.noisy_samples, {}});
            need(render_of(layer), kind_of(layer, output.format));
        }
    }
    if (renders_[kDenoisedRender].kinds.empty()) return;
    for (const PassFormat kind : {kRawColor, kAlbedoGuide, kNormalGuide}) need(kOwnRender, kind);
    denoiser_ = std::make_unique<Denoiser>();
}

bool OutputPlan::submit(Device& device, const RenderParams& params,
                        const std::atomic<bool>& stop) const {
    for (std::size_t i = 0; i < renders_.size(); ++i) {
        if (i == kDenoisedRender) continue;
        RenderParams own = params;
        if (i != kOwnRender) {
            own.samples = renders_[i].noisy_samples;
            own.noise_key = noise_at(params.noise_key, own.samples);
        }
        if (!device.submit(own, renders_[i].kinds, stop)) return false;
    }
    return true;
}

FrameImages OutputPlan::wait(Device& device, const RenderParams& params) const {
    FrameImages planes{params, std::vector<std::vector<PassImage>>(renders_.size())};
    for (std::size_t i = 0; i < renders_.size(); ++i) {
        if (i != kDenoisedRender) planes.renders[i] = device.wait();
    }
    return planes;
}

std::size_t OutputPlan::max_in_flight(const Device& device, const RenderParams& params) const {
    return device.max_in_flight(params, renders_[kOwnRender].kinds);
}

ImageRecord OutputPlan::postprocess(FrameImages& planes) const {
    if (denoiser_) {
        planes.renders[kDenoisedRender] = denoiser_->denoise(
            find(planes, kOwnRender, kRawColor), find(planes, kOwnRender, kAlbedoGuide),
            find(planes, kOwnRender, kNormalGuide), planes.params, renders_[kDenoisedRender].kinds);
    }
    const PassImage& instances = find(planes, kOwnRender, kInstances);
    ImageRecord record{{}, compute_object_stats(instances), {}};
    for (const Output& output : job_.outputs) {
        if (!output.has_depth_scale()) continue;
        const PassImage& words = find(planes, kOwnRender, kind_of(output.layers[0], output.format));
        if (count_lost_pixels(instances, words) == 0) continue;
        record.warnings.push_back(fmt::format(
            R"({}: some pixels are outside {:g} to {:g}, and are stored as 0; change render.depth_scale or use "exr")",
            output.key(), job_.render.depth_scale, 65535 * job_.render.depth_scale));
    }
    return record;
}

std::string OutputPlan::encode(const Output& output, const FrameImages& planes) const {
    std::vector<const PassImage*> layers;
    layers.reserve(output.layers.size());
    for (const Layer& layer : output.layers)
        layers.push_back(&find(planes, render_of(layer), kind_of(layer, output.format)));
    return encode_output(output, layers, job_.render);
}

PassFormat OutputPlan::kind_of(const Layer& layer, FileFormat format) const {
    return pass_format(layer.pass, format, job_.render);
}

// One past the last, if there is no such take yet.
std::size_t OutputPlan::render_of(const Layer& layer) const {
    if (layer.denoised) return kDenoisedRender;
    std::size_t render = 0;
    while (render < renders_.size() && renders_[render].noisy_samples != layer.noisy_samples)
        ++render;
    return render;
}

const PassImage& OutputPlan::find(const FrameImages& planes, std::size_t render,
                                  PassFormat kind) const {
    const std::vector<PassFormat>& kinds = renders_[render].kinds;
    return planes.renders[render].at(
        static_cast<std::size_t>(std::find(kinds.begin(), kinds.end(), kind) - kinds.begin()));
}

}  // namespace raymill
