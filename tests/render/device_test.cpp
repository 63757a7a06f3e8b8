#include "base/error.h"
#include "render/cuda/waves.h"
#include "render/device_thread.h"
#include "render/render_params.h"
#include "support/render.h"

namespace raymill::test {
namespace {

Job small_job(const char* file = "configs/showcase.json") {
    return load_job(file, {"render.width=37", "render.height=23", "render.spp=50"});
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
    const Picture whole = render_picture(*open_cuda_device({}), small_job());
    for (const uint32_t paths : {500u, 30'000u}) {
        const Picture cut = render_picture(*open_cuda_device({.wave_paths = paths}), small_job());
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
    const Picture fresh = render_picture(*open_device(backend), small_job());
    const std::unique_ptr<Device> device = open_device(backend);
    render_picture(*device, small_job("configs/cornell.json"));
    CHECK(render_picture(*device, small_job(), 1).linear.bytes != fresh.linear.bytes);
    CHECK(render_picture(*device, small_job()).linear.bytes == fresh.linear.bytes);
}

TEST_ON_EACH_BACKEND("shots that are under way together come back in order, as they would alone") {
    const Job job = small_job();
    AssetCache cache;
    const auto scene = std::make_shared<FlatScene>(flatten_scene(job.scene, cache));
    const std::array kinds = {PassFormat{PassType::color, SampleType::single, 4},
                              PassFormat{PassType::albedo, SampleType::single, 3},
                              PassFormat{PassType::depth, SampleType::single, 1}};
    std::vector<RenderParams> all_params;
    for (uint32_t i = 0; i < 12; ++i) {
        all_params.push_back(make_params(*scene, job.render, describe_frame(job, i % 2)));
        all_params.back().samples = i == 5 ? 300 : 1 + i;
    }
    const std::unique_ptr<Device> alone = open_device(backend);
    const std::unique_ptr<Device> busy =
        backend == Backend::gpu ? open_cuda_device({.wave_paths = 40'000}) : open_cpu_device();
    alone->load(scene);
    busy->load(scene);
    for (const RenderParams& params : all_params) REQUIRE(busy->submit(params, kinds, false));
    for (const RenderParams& params : all_params) {
        const std::vector<PassImage> expected = alone->render(params, kinds, false).value();
        const std::vector<PassImage> images = busy->wait();
        for (std::size_t i = 0; i < kinds.size(); ++i) CHECK(images[i].bytes == expected[i].bytes);
    }
    CHECK(busy->rays_traced() == alone->rays_traced());
}

TEST_CASE("shots that overlap under a cap on memory upload nothing again" *
          doctest::test_suite("gpu")) {
    const Job job = load_job("configs/showcase.json",
                             {"render.width=256", "render.height=256", "render.spp=9"});
    AssetCache cache;
    const auto scene = std::make_shared<FlatScene>(flatten_scene(job.scene, cache));
    const RenderParams params = make_params(*scene, job.render, describe_frame(job, 0));
    const std::array kinds = {PassFormat{PassType::color, SampleType::single, 4}};
    for (std::uint64_t megabytes = 40; megabytes < 60; megabytes += 2) {
        const std::unique_ptr<Device> device = open_cuda_device({.memory_bytes = megabytes << 20});
        device->load(scene);
        const std::uint64_t uploads = device->uploads();
        REQUIRE(device->max_in_flight(params, kinds) == 2);
        for (int i = 0; i < 5; ++i) {
            device->submit(params, kinds, false);
            if (i > 0) device->wait();
        }
        CHECK(device->uploads() == uploads);
    }
}

TEST_ON_EACH_BACKEND("a device counts camera, shadow, scattered and label rays") {
    const Scratch scratch;
    const Job job = load_job(scratch.write("floor.json", R"({
        "materials": {"m": {"specular": 0}},
        "objects": {"floor": {"shape": "rectangle", "material": "m", "scale": 9}},
        "lights": {"lamp": {"type": "point", "position": [0, 0, 1], "intensity": 1}},
        "camera": {"distance": 1, "elevation": 80}})"),
                             {"render.width=10", "render.height=10", "render.spp=7"});
    const std::unique_ptr<Device> device = open_device(backend);
    render_images(
        *device, job,
        {{PassType::color, SampleType::half, 4}, {PassType::depth, SampleType::single, 1}});
    CHECK(device->rays_traced() == 100 * (3 * 7 + 1));
}

TEST_ON_EACH_BACKEND("a device that is told to stop returns no picture") {
    const Job job = load_job("configs/cornell.json", {"render.spp=1000000"});
    AssetCache cache;
    const auto scene = std::make_shared<FlatScene>(flatten_scene(job.scene, cache));
    const std::unique_ptr<Device> device = open_device(backend);
    device->load(scene);
    CHECK_FALSE(device
                    ->render(make_params(*scene, job.render, describe_frame(job, 0)),
                             std::array{PassFormat{PassType::color, SampleType::half, 4}}, true)
                    .has_value());
}

TEST_CASE("a device is opened and used on one thread, which is not the caller's") {
    std::thread::id opener;
    std::thread::id user;
    DeviceThread thread([&] {
        opener = std::this_thread::get_id();
        return open_cpu_device();
    });
    thread.submit([&](Device&) { user = std::this_thread::get_id(); }).get();
    CHECK(opener == user);
    CHECK(user != std::this_thread::get_id());

    DeviceThread broken([]() -> std::unique_ptr<Device> { throw RunError("no such card"); });
    CHECK(failure([&] { broken.submit([](Device&) {}).get(); }) == "no such card");
}

}  // namespace
}  // namespace raymill::test
