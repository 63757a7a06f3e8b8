#include "render/cuda/cuda_readback.h"

#include <bit>

#include "base/profile_range.h"
#include "render/amodal_tiles.h"
#include "render/frame_motion.h"
#include "render/render_buffers.h"

namespace raymill {

void ReadbackSlot::start(const RenderRequest& request, const SceneSnapshot& scene) {
    amodal = request.has_amodal_masks ? plan_amodal_tiles(*scene.geometry, request) : AmodalMasks{};
    track_points = request.has_tracks ? track_points_of(*request.motion, scene.geometry->origin)
                                      : std::vector<Vec4>();
    batch = {request.settings, {}};
    passes = request.passes;
    collected_ = 0;
    add(request);
}

void ReadbackSlot::add(const RenderRequest& request) {
    batch.views.push_back({request.camera, request.noise_key,
                           static_cast<uint32_t>(batch.views.size()), request.motion});
}

std::size_t ReadbackSlot::image_bytes(const PassFormat& pass) const {
    return size_of(pass.type) * pass.channels * batch.settings.width * batch.settings.height;
}

std::size_t ReadbackSlot::buffer_bytes(const PassFormat& pass) const {
    return (image_bytes(pass) * batch.views.size() + 255) / 256 * 256;
}

std::size_t ReadbackSlot::tracks_offset() const {
    std::size_t total = 0;
    for (const PassFormat& pass : passes) total += buffer_bytes(pass);
    return total;
}

std::size_t ReadbackSlot::bytes() const {
    return amodal_offset() + amodal.word_count() * sizeof(uint32_t);
}

uint32_t* ReadbackSlot::amodal_words() const {
    return on_device_.data<uint32_t>() + amodal_offset() / sizeof(uint32_t);
}

Vec4* ReadbackSlot::track_rows() const {
    return on_device_.data<Vec4>() + tracks_offset() / sizeof(Vec4);
}

std::vector<void*> ReadbackSlot::reserve() {
    // Masks differ in size from frame to frame, and growing a buffer waits for the whole GPU.
    const std::size_t room = amodal_offset() + std::bit_ceil(bytes() - amodal_offset());
    auto* next = on_device_.reserve<uint8_t>(room);
    on_host_.reserve<uint8_t>(room);
    std::vector<void*> buffers;
    buffers.reserve(passes.size());
    for (const PassFormat& pass : passes)
        buffers.push_back(std::exchange(next, next + buffer_bytes(pass)));
    return buffers;
}

void ReadbackSlot::download(const CudaStream& stream) {
    stream.download(on_host_.data<uint8_t>(), on_device_.data<uint8_t>(), bytes());
    work.end.record(stream.get());
}

RenderResult ReadbackSlot::collect() {
    const ProfileRange range("read back");
    std::vector<PassImage> images =
        make_images(batch.settings.width, batch.settings.height, passes);
    if (collected_ == 0) work.end.wait();
    work.let_go();
    batch.views[collected_].motion = nullptr;  // It holds the scenes of other steps.
    const uint8_t* buffer = on_host_.data<uint8_t>();
    for (std::size_t i = 0; i < images.size(); buffer += buffer_bytes(passes[i++])) {
        std::vector<uint8_t>& bytes = images[i].bytes;
        std::copy_n(buffer + collected_ * bytes.size(), bytes.size(), bytes.begin());
    }
    ++collected_;
    RenderResult result{std::move(images), amodal};
    const auto* rows = reinterpret_cast<const Vec4*>(buffer);
    result.tracks.assign(rows, rows + track_points.size());
    const auto* words = reinterpret_cast<const uint32_t*>(rows + track_points.size());
    result.amodal.words.assign(words, words + amodal.word_count());
    return result;
}

}  // namespace raymill
