#include "support/render.h"

#include "base/error.h"
#include "frames/frame_loader.h"
#include "image/exr.h"

#include "support/process.h"

namespace raymill::test {

std::unique_ptr<Renderer> open_renderer(Backend backend) {
    return backend == Backend::gpu ? open_cuda_renderer({}) : open_cpu_renderer();
}

Renderer::SharedSnapshot snapshot_of(const SceneDescription& scene) {
    AssetCache cache;
    return load_still_scene(scene, cache).snapshot;
}

RenderRequest request_for(const Job& job, std::uint64_t id, const std::vector<PassFormat>& passes) {
    const FrameDescription frame = describe_frame(job, id);
    return {frame.camera.value(), job.render, frame.noise_key, passes};
}

std::vector<PassImage> render_images(Renderer& renderer, const Job& job,
                                     const std::vector<PassFormat>& passes, std::uint64_t frame) {
    AssetCache cache;
    const FrameTask task = FrameLoader(job, cache, FrameLoader::Purpose::render).load(frame);
    if (!task.error.empty()) throw InputError(task.error);
    return renderer.render(task.scene.snapshot,
                           {*task.frame.camera, job.render, task.frame.noise_key, passes});
}

Picture render_picture(Renderer& renderer, const Job& job, std::uint64_t frame) {
    const std::vector<PassImage> images = render_images(
        renderer, job,
        {{PassType::color, SampleType::half, 4}, {PassType::color, SampleType::byte, 4}}, frame);
    return {images[0], images[1]};
}

FloatImage render_file(Backend backend, const std::filesystem::path& job,
                       const std::vector<std::string>& overrides) {
    const Picture picture = render_picture(*open_renderer(backend), load_job(job, overrides));
    return decode_exr(encode_exr({{"", &picture.linear}}));
}

FloatImage render(Backend backend, const std::string& json,
                  const std::vector<std::string>& overrides) {
    const Scratch scratch;
    return render_file(backend, scratch.write("job.json", json),
                       Words{"render.width=16", "render.height=16"} + overrides);
}

Double3 color_at(const FloatImage& image, std::size_t x, std::size_t y) {
    const float* pixel = image.at(x, y);
    return {pixel[0], pixel[1], pixel[2]};
}

Double3 mean_color(const FloatImage& image) {
    Double3 total;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) total = total + color_at(image, i, 0);
    return total * (1 / static_cast<double>(image.pixel_count()));
}

Box color_range(const FloatImage& image) {
    Box range;
    for (std::size_t i = 0; i < image.pixel_count(); ++i) range.add(color_at(image, i, 0));
    return range;
}

std::string make_exr(uint32_t width, uint32_t height,
                     const std::function<Double3(uint32_t, uint32_t)>& color) {
    PassImage image(width, height, 4, SampleType::half);
    auto* next = reinterpret_cast<uint16_t*>(image.bytes.data());
    for (uint32_t y = 0; y < height; ++y) {
        for (uint32_t x = 0; x < width; ++x) {
            for (std::size_t c = 0; c < 4; ++c) {
                *next++ = to_half(c < 3 ? static_cast<float>(color(x, y)[c]) : 1);
            }
        }
    }
    return encode_exr({{"", &image}});
}

}  // namespace raymill::test
