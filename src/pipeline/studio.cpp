#include "pipeline/studio.h"

#include <fmt/core.h>

#include <algorithm>

#include "dataset/image_files.h"
#include "job/randomness.h"

namespace raymill {
namespace {

constexpr std::size_t kOwnTake = 0;
constexpr std::size_t kDenoisedTake = 1;

constexpr CanvasKind kInstances{Quantity::instance, Encoding::single, 1};
constexpr CanvasKind kRawColor{Quantity::color, Encoding::single, 4};
constexpr CanvasKind kAlbedoGuide{Quantity::albedo, Encoding::single, 3};
constexpr CanvasKind kNormalGuide{Quantity::normal_filtered, Encoding::single, 3};

static_assert(static_cast<std::size_t>(Quantity::category) + 1 == kPasses.size());
static_assert(static_cast<std::size_t>(Quantity::depth) == static_cast<std::size_t>(Pass::depth));
static_assert(2 * kPasses.size() + 4 <= kMostCanvases);

}  // namespace

std::size_t FramePlanes::bytes() const {
    std::size_t total = 0;
    for (const std::vector<Plane>& take : takes) {
        for (const Plane& plane : take) total += plane.bytes.size();
    }
    return total;
}

Studio::Studio(const Job& job) : job_(job), takes_(2) {
    const auto need = [&](std::size_t take, CanvasKind kind) {
        std::vector<CanvasKind>& kinds = takes_[take].kinds;
        if (std::count(kinds.begin(), kinds.end(), kind) == 0) kinds.push_back(kind);
    };
    need(kOwnTake, kInstances);
    for (const Output& output : job.outputs) {
        for (const Layer& layer : output.layers) {
            if (take_of(layer) == takes_.size()) takes_.push_back({layer.noisy_samples, {}});
            need(take_of(layer), kind_of(layer, output.format));
        }
    }
    if (takes_[kDenoisedTake].kinds.empty()) return;
    for (const CanvasKind kind : {kRawColor, kAlbedoGuide, kNormalGuide}) need(kOwnTake, kind);
    denoiser_ = std::make_unique<Denoiser>();
}

bool Studio::begin(Device& device, const Shot& shot, const std::atomic<bool>& stop) const {
    for (std::size_t i = 0; i < takes_.size(); ++i) {
        if (i == kDenoisedTake) continue;
        Shot own = shot;
        if (i != kOwnTake) {
            own.samples = takes_[i].noisy_samples;
            own.noise_key = noise_at(shot.noise_key, own.samples);
        }
        if (!device.begin(own, takes_[i].kinds, stop)) return false;
    }
    return true;
}

FramePlanes Studio::collect(Device& device, const Shot& shot) const {
    FramePlanes planes{shot, std::vector<std::vector<Plane>>(takes_.size())};
    for (std::size_t i = 0; i < takes_.size(); ++i) {
        if (i != kDenoisedTake) planes.takes[i] = device.collect();
    }
    return planes;
}

std::size_t Studio::depth(const Device& device, const Shot& shot) const {
    return device.depth(shot, takes_[kOwnTake].kinds);
}

ImageRecord Studio::develop(FramePlanes& planes) const {
    if (denoiser_) {
        planes.takes[kDenoisedTake] = denoiser_->denoise(
            find(planes, kOwnTake, kRawColor), find(planes, kOwnTake, kAlbedoGuide),
            find(planes, kOwnTake, kNormalGuide), planes.shot, takes_[kDenoisedTake].kinds);
    }
    const Plane& instances = find(planes, kOwnTake, kInstances);
    ImageRecord record{{}, find_sightings(instances), {}};
    for (const Output& output : job_.outputs) {
        if (!output.has_depth_scale()) continue;
        const Plane& words = find(planes, kOwnTake, kind_of(output.layers[0], output.format));
        if (count_lost_pixels(instances, words) == 0) continue;
        record.warnings.push_back(fmt::format(
            R"({}: some pixels are outside {:g} to {:g}, and are stored as 0; change render.depth_scale or use "exr")",
            output.key(), job_.render.depth_scale, 65535 * job_.render.depth_scale));
    }
    return record;
}

std::string Studio::encode(const Output& output, const FramePlanes& planes) const {
    std::vector<const Plane*> layers;
    layers.reserve(output.layers.size());
    for (const Layer& layer : output.layers)
        layers.push_back(&find(planes, take_of(layer), kind_of(layer, output.format)));
    return encode_output(output, layers, job_.render);
}

CanvasKind Studio::kind_of(const Layer& layer, FileFormat format) const {
    const PlaneFormat plane = plane_format(layer.pass, format, job_.render);
    return {static_cast<Quantity>(layer.pass), static_cast<Encoding>(plane.type), plane.channels};
}

// One past the last, if there is no such take yet.
std::size_t Studio::take_of(const Layer& layer) const {
    if (layer.denoised) return kDenoisedTake;
    std::size_t take = 0;
    while (take < takes_.size() && takes_[take].noisy_samples != layer.noisy_samples) ++take;
    return take;
}

const Plane& Studio::find(const FramePlanes& planes, std::size_t take, CanvasKind kind) const {
    const std::vector<CanvasKind>& kinds = takes_[take].kinds;
    return planes.takes[take].at(
        static_cast<std::size_t>(std::find(kinds.begin(), kinds.end(), kind) - kinds.begin()));
}

}  // namespace raymill
