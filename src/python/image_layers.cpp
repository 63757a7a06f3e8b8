#include "python/image_layers.h"

#include "base/json.h"
#include "job/sampling/randomness.h"
#include "job/schema/key_path.h"
#include "python/array_store.h"

namespace raymill {
namespace {

const float*& adjoint_of(PassType pass, Adjoints& adjoints) {
    if (pass == PassType::albedo) return adjoints.albedo;
    if (pass == PassType::roughness) return adjoints.roughness;
    if (pass == PassType::metallic) return adjoints.metallic;
    if (pass == PassType::normal_filtered) return adjoints.normal_filtered;
    if (pass == PassType::color) return adjoints.color;
    if (pass == PassType::depth) return adjoints.depth;
    if (pass == PassType::position) return adjoints.position;
    if (pass == PassType::normal) return adjoints.normal;
    throw InputError(
        "has no gradient; only color, depth, position, normal and the filtered passes of the "
        "material have one");
}

struct TakenAdjoint {
    const Layer* layer;
    FloatRows values;
};

AdjointBounds check_and_measure(const std::vector<TakenAdjoint>& adjoints, DeviceArrays* device) {
    AdjointBounds bounds{};
    for (const TakenAdjoint& each : adjoints) {
        const RowSummary summary = device->convert(each.values);
        in_context("the adjoint of " + each.layer->name, [&] { require_finite(summary); });
        const PassType pass = each.layer->pass;
        float& bound = pass == PassType::color       ? bounds.color
                       : info_of(pass).is_filtered() ? bounds.feature
                                                     : bounds.label;
        bound = std::max({bound, -summary.least, summary.most});
    }
    return bounds;
}

}  // namespace

const Layer ImageLayers::kInstances = {info_of(PassType::instance).name, PassType::instance};

ImageLayers::ImageLayers(const Job& job) : settings_(job.render) {
    for (const Output& output : job.outputs) {
        for (const Layer& layer : output.layers) {
            if (std::ranges::count(layers_, layer.name, &Layer::name) == 0)
                layers_.push_back(layer);
        }
    }
    if (std::ranges::any_of(layers_, &Layer::denoised))
        denoiser_ = in_context("render.denoise", [] { return std::make_unique<Denoiser>(); });
}

PassFormat ImageLayers::format_of(const Layer& layer) {
    const PassInfo& info = info_of(layer.pass);
    return {layer.pass, info.png == PngEncoding::id ? SampleType::integer : SampleType::single,
            info.channels, layer.denoised};
}

std::size_t ImageLayers::image_bytes(const Layer& layer) const {
    const PassFormat format = format_of(layer);
    return size_of(format.type) * format.channels * settings_.width * settings_.height;
}

BatchRequest ImageLayers::batch_for(std::vector<FrameView> views,
                                    std::uint32_t noisy_samples) const {
    BatchRequest batch{settings_, std::move(views)};
    if (noisy_samples == 0) return batch;
    batch.settings.samples = noisy_samples;
    for (FrameView& view : batch.views) view.noise_key = noise_at(view.noise_key, noisy_samples);
    return batch;
}

void ImageLayers::render(Renderer& renderer, const Renderer::SharedSnapshot& scene,
                         const std::vector<FrameView>& views, const CallerArrays& images,
                         const std::atomic<bool>& stop) const {
    std::map<std::uint32_t, PassTargets> renders;
    for (const auto& [name, image] : images) {
        const auto found = std::ranges::find(layers_, name, &Layer::name);
        const Layer& layer = found != layers_.end() ? *found : kInstances;
        renders[layer.noisy_samples].add(format_of(layer), const_cast<void*>(image.address.data));
    }
    for (const auto& [samples, own] : renders) {
        if (std::ranges::any_of(own.passes, &PassFormat::denoised) && renderer.why_no_denoiser()) {
            for (const FrameView& view : views) {
                if (!render_and_denoise_on_cpu(renderer, scene, view, own, stop))
                    throw Interrupted();
            }
        } else if (!renderer.render_into(scene, batch_for(views, samples), own.passes,
                                         own.addresses, stop)) {
            throw Interrupted();
        }
    }
}

bool ImageLayers::render_and_denoise_on_cpu(Renderer& renderer,
                                            const Renderer::SharedSnapshot& scene,
                                            const FrameView& view, const PassTargets& targets,
                                            const std::atomic<bool>& stop) const {
    DeviceArrays& device = renderer.arrays();
    PassTargets noisy =
        targets_of_image(targets.passes, targets.addresses, false, view.image, settings_);
    std::vector<PassImage> inputs = make_images(settings_.width, settings_.height, kDenoiserInputs);
    std::vector<DeviceMemory> on_device;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        noisy.add(kDenoiserInputs[i],
                  on_device.emplace_back(device.allocate(inputs[i].bytes.size())).data);
    const bool is_whole =
        renderer.render_into(scene, {settings_, {{view.camera, view.noise_key, 0, view.motion}}},
                             noisy.passes, noisy.addresses, stop);
    renderer.finish();
    if (!is_whole) return false;
    for (std::size_t i = 0; i < inputs.size(); ++i)
        device.copy(inputs[i].bytes.data(), on_device[i].data, inputs[i].bytes.size());

    const PassTargets denoised =
        targets_of_image(targets.passes, targets.addresses, true, view.image, settings_);
    const PassImage image = std::move(denoiser_->denoise(
        noisy_image_of(inputs[0], inputs[1], inputs[2]), {}, denoised.passes)[0]);
    device.copy(denoised.addresses[0], image.bytes.data(), image.bytes.size());
    return true;
}

std::vector<ImageLayers::AdjointGroup> ImageLayers::take_adjoints(const CallerArrays& adjoints,
                                                                  std::size_t views,
                                                                  DeviceArrays& device) const {
    std::vector<AdjointGroup> groups;
    std::map<std::uint32_t, std::vector<TakenAdjoint>> taken;
    const auto take = [&](const std::string& name, const CallerArray& array) {
        const auto layer = std::ranges::find(layers_, name, &Layer::name);
        if (layer == layers_.end()) {
            std::vector<std::string> names;
            for (const Layer& each : layers_) names.push_back(each.name);
            throw InputError("is not among the job's outputs" + suggestion(name, names));
        }
        if (layer->denoised) throw InputError("has no gradient; take that of color");
        auto group = std::ranges::find(groups, layer->noisy_samples, &AdjointGroup::noisy_samples);
        if (group == groups.end()) group = groups.insert(group, {layer->noisy_samples, {}});
        ImageGradients& images = group->images;
        const float*& place = adjoint_of(layer->pass, images.adjoints);
        const std::vector<std::size_t> shape = {views, settings_.height, settings_.width,
                                                info_of(layer->pass).channels};
        if (array.shape != shape)
            array.refuse_shape(fmt::format("[{}] of its images", fmt::join(shape, ", ")));
        if (views == 0) return;

        const DeviceMemory memory = device.bring(array.address, array.size() * sizeof(float));
        place = static_cast<const float*>(memory.data);
        images.owners.push_back(memory.owner);
        taken[layer->noisy_samples].push_back({&*layer, {place, array.size(), 1, nullptr, {}}});
    };
    for (const auto& entry : adjoints)
        in_context("the adjoint of " + entry.first, [&] { take(entry.first, entry.second); });
    for (AdjointGroup& group : groups) {
        group.images.bounds = std::async(std::launch::deferred, check_and_measure,
                                         std::move(taken[group.noisy_samples]), &device);
    }
    return groups;
}

}  // namespace raymill
