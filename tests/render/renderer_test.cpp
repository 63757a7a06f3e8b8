#include "base/error.h"
#include "render/waves.h"

#include "render/render_buffers.h"
#include "render/renderer_thread.h"
#include "support/render.h"

#ifdef RAYMILL_HAS_CUDA
#include "render/cuda/cuda_memory.h"
#endif

namespace raymill::test {
namespace {

Job small_job(const char* file = "configs/showcase.json") {
    return load_job(file, {"render.width=37", "render.height=23", "render.spp=50"});
}

BatchRequest batch_of(const RenderRequest& request) {
    return {request.settings, {{request.camera, request.noise_key}}};
}

TEST_CASE("waves take every sample of every pixel once, in order, within their capacity") {
    for (const uint32_t capacity : {1u, 7u, 32u, 100u, 5000u, 1u << 24}) {
        for (const auto& frame :
             {std::pair{1u, 1u}, {1u, 1000u}, {851u, 50u}, {64u, 64u}, {300u, 3u}}) {
            const WavePlan plan(frame.first, frame.second, capacity);
            std::vector<uint32_t> taken(frame.first);
            bool sound = plan.most_paths() <= capacity;
            for (Wave wave = plan.first(); wave.pixel_count > 0; wave = plan.after(wave)) {
                sound = sound && wave.pixel_count * wave.sample_count <= plan.most_paths();
                for (uint32_t i = wave.first_pixel; i < wave.first_pixel + wave.pixel_count; ++i) {
                    sound = sound && taken.at(i) == wave.first_sample;
                    taken.at(i) += wave.sample_count;
                }
            }
            CHECK(sound);
            CHECK(taken == std::vector<uint32_t>(frame.first, frame.second));
        }
    }
}

TEST_CASE("the size of a wave changes no byte of an image" * doctest::test_suite("gpu")) {
    const Picture whole = render_picture(*open_cuda_renderer({}), small_job());
    for (const uint32_t paths : {500u, 30'000u}) {
        const Picture cut = render_picture(*open_cuda_renderer({.wave_paths = paths}), small_job());
        CHECK(cut.linear.bytes == whole.linear.bytes);
        CHECK(cut.display.bytes == whole.display.bytes);
    }
}

TEST_CASE("the GPU and the CPU trace the same paths" * doctest::test_suite("gpu")) {
    const std::vector<std::string> size = {"render.width=64", "render.height=48", "render.spp=64"};
    const FloatImage cpu = render_file(Backend::cpu, "configs/showcase.json", size);
    const FloatImage gpu = render_file(Backend::gpu, "configs/showcase.json", size);
    std::size_t close = 0;
    for (std::size_t i = 0; i < cpu.values.size(); ++i) {
        close += std::abs(cpu.values[i] - gpu.values[i]) <= 0.005f * cpu.values[i] ? 1u : 0u;
    }
    CHECK(close > cpu.values.size() * 95 / 100);
    CHECK(mean_color(gpu) == near(mean_color(cpu), 0.001));
}

TEST_ON_EACH_BACKEND("a frame does not depend on what its device rendered before") {
    const Picture fresh = render_picture(*open_renderer(backend), small_job());
    const std::unique_ptr<Renderer> device = open_renderer(backend);
    render_picture(*device, small_job("configs/cornell.json"));
    CHECK(render_picture(*device, small_job(), 1).linear.bytes != fresh.linear.bytes);
    CHECK(render_picture(*device, small_job()).linear.bytes == fresh.linear.bytes);
}

TEST_ON_EACH_BACKEND(
    "frames of different scenes in flight come back in order, as they would alone") {
    const std::array jobs = {small_job(), small_job("configs/cornell.json")};
    const std::array scenes = {snapshot_of(jobs[0].scene), snapshot_of(jobs[1].scene)};
    const std::vector<PassFormat> passes = {{PassType::color, SampleType::single, 4},
                                            {PassType::albedo, SampleType::single, 3},
                                            {PassType::depth, SampleType::single, 1}};
    std::vector<std::pair<Renderer::SharedSnapshot, RenderRequest>> frames;
    for (uint32_t i = 0; i < 12; ++i) {
        frames.emplace_back(scenes[i / 2 % 2], request_for(jobs[i / 2 % 2], i % 2, passes));
        frames.back().second.settings.samples = i == 5 ? 300 : 1 + i;
    }
    const std::unique_ptr<Renderer> alone = open_renderer(backend);
    const std::unique_ptr<Renderer> busy =
        backend == Backend::gpu ? open_cuda_renderer({.wave_paths = 40'000}) : open_cpu_renderer();
    for (const auto& [scene, request] : frames) REQUIRE(busy->submit(scene, request, false));
    for (const auto& [scene, request] : frames) {
        const std::vector<PassImage> expected = alone->render(scene, request);
        const std::vector<PassImage> images = busy->wait().images;
        for (std::size_t i = 0; i < passes.size(); ++i) CHECK(images[i].bytes == expected[i].bytes);
    }
    CHECK(busy->rays_traced() == alone->rays_traced());
}

TEST_ON_EACH_BACKEND("small frames that share waves come out as they would alone") {
    const Job job = small_job();
    const std::array scenes = {snapshot_of(job.scene),
                               snapshot_of(small_job("configs/cornell.json").scene)};
    const std::vector<PassFormat> passes = {{PassType::color, SampleType::byte, 3},
                                            {PassType::albedo, SampleType::half, 3},
                                            {PassType::depth, SampleType::single, 1}};
    const auto request_of = [&](uint32_t i) {
        RenderRequest request = request_for(job, i % job.frame_count(), passes);
        request.settings.samples = 2;
        request.noise_key = i;
        return request;
    };
    const std::unique_ptr<Renderer> alone = open_renderer(backend);
    const std::unique_ptr<Renderer> busy = open_renderer(backend);
    constexpr uint32_t kFrames = 45;
    for (uint32_t i = 0; i < kFrames; ++i)
        REQUIRE(busy->submit(scenes[i / 21 % 2], request_of(i), false));
    if (backend == Backend::gpu) CHECK(busy->max_in_flight(request_of(0)) > 32);
    for (uint32_t i = 0; i < kFrames; ++i) {
        const std::vector<PassImage> expected = alone->render(scenes[i / 21 % 2], request_of(i));
        const std::vector<PassImage> images = busy->wait().images;
        for (std::size_t k = 0; k < passes.size(); ++k) CHECK(images[k].bytes == expected[k].bytes);
    }
}

TEST_CASE("frames that overlap under a cap on memory upload nothing again" *
          doctest::test_suite("gpu")) {
    const Job job = load_job("configs/showcase.json",
                             {"render.width=256", "render.height=256", "render.spp=9"});
    const auto scene = snapshot_of(job.scene);
    const RenderRequest request = request_for(job, 0, {{PassType::color, SampleType::single, 4}});
    for (std::uint64_t megabytes = 40; megabytes < 60; megabytes += 2) {
        const std::unique_ptr<Renderer> renderer =
            open_cuda_renderer({.memory_bytes = megabytes << 20});
        renderer->upload(scene);
        const std::uint64_t uploads = renderer->uploads();
        REQUIRE(renderer->max_in_flight(request) == 2);
        for (int i = 0; i < 5; ++i) {
            renderer->submit(scene, request, false);
            if (i > 0) renderer->wait();
        }
        CHECK(renderer->uploads() == uploads);
    }
}

TEST_CASE("the CPU renders into the caller's buffers what it would read back") {
    const Job job = small_job();
    const auto scene = snapshot_of(job.scene);
    const RenderRequest request = request_for(
        job, 0, {{PassType::color, SampleType::half, 4}, {PassType::depth, SampleType::single, 1}});
    std::vector<PassImage> images = make_images(37, 23, request.passes);
    const std::unique_ptr<Renderer> renderer = open_cpu_renderer();
    REQUIRE(renderer->render_into(scene, batch_of(request), request.passes, addresses_of(images),
                                  false));
    const std::vector<PassImage> expected = renderer->render(scene, request);
    for (std::size_t i = 0; i < images.size(); ++i) CHECK(images[i].bytes == expected[i].bytes);
    CHECK(refusal([&] {
              renderer->render_into(scene, batch_of(request), request.passes, {}, false);
          }) == has("needs one buffer for each"));
}

#ifdef RAYMILL_HAS_CUDA
TEST_CASE("the GPU renders into the caller's buffer, in the order of the caller's stream" *
          doctest::test_suite("gpu")) {
    const std::unique_ptr<Renderer> renderer = open_cuda_renderer({});
    const std::array jobs = {small_job(), small_job("configs/cornell.json")};
    const std::vector<PassFormat> passes = {{PassType::color, SampleType::single, 4}};
    constexpr std::size_t kBytes = std::size_t{37} * 23 * 16;
    constexpr std::size_t kFrames = 20;
    GpuBudget budget;
    CudaBuffer on_device(budget);
    CudaBuffer on_host = CudaBuffer::pinned_on_host();
    const std::array<void*, 1> buffers = {on_device.reserve<uint8_t>(kBytes)};
    auto* copies = on_host.reserve<uint8_t>(kFrames * kBytes);

    // One buffer is cleared, rendered and copied again and again, and the host waits only at the
    // end.
    const CudaStream stream;
    for (std::size_t i = 0; i < kFrames; ++i) {
        stream.clear(buffers[0], kBytes);
        renderer->start_after(stream.get());
        REQUIRE(renderer->render_into(snapshot_of(jobs[i % 2].scene),
                                      batch_of(request_for(jobs[i % 2], 0, passes)), passes,
                                      buffers, false));
        renderer->finish_before(stream.get());
        stream.download(copies + i * kBytes, on_device.data<uint8_t>(), kBytes);
    }
    stream.wait();
    for (std::size_t i = 0; i < kFrames; ++i)
        CHECK(std::vector(copies + i * kBytes, copies + (i + 1) * kBytes) ==
              render_images(*renderer, jobs[i % 2], passes)[0].bytes);
}
#endif

TEST_ON_EACH_BACKEND("a device counts camera, shadow, scattered and label rays") {
    const Scratch scratch;
    const Job job = load_job(scratch.write("floor.json", R"({
        "materials": {"m": {"specular": 0}},
        "objects": {"floor": {"shape": "rectangle", "material": "m", "scale": 9}},
        "lights": {"lamp": {"type": "point", "position": [0, 0, 1], "intensity": 1}},
        "camera": {"distance": 1, "elevation": 80}})"),
                             {"render.width=10", "render.height=10", "render.spp=7"});
    const std::unique_ptr<Renderer> device = open_renderer(backend);
    render_images(
        *device, job,
        {{PassType::color, SampleType::half, 4}, {PassType::depth, SampleType::single, 1}});
    CHECK(device->rays_traced() == 100 * (3 * 7 + 1));
}

TEST_ON_EACH_BACKEND("a device that is told to stop returns no picture") {
    const Job job = load_job("configs/cornell.json", {"render.spp=1000000"});
    CHECK_FALSE(open_renderer(backend)->submit(
        snapshot_of(job.scene), request_for(job, 0, {{PassType::color, SampleType::half, 4}}),
        true));
}

TEST_CASE("a device is opened and used on one thread, which is not the caller's") {
    std::thread::id opener;
    std::thread::id user;
    RendererThread thread([&] {
        opener = std::this_thread::get_id();
        return open_cpu_renderer();
    });
    thread.submit([&](Renderer&) { user = std::this_thread::get_id(); }).get();
    CHECK(opener == user);
    CHECK(user != std::this_thread::get_id());

    RendererThread broken([]() -> std::unique_ptr<Renderer> { throw RunError("no such card"); });
    CHECK(failure([&] { broken.submit([](Renderer&) {}).get(); }) == "no such card");
}

}  // namespace
}  // namespace raymill::test
