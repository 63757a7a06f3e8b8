#pragma once

#include "render/renderer.h"
#include "support/check.h"
#include "support/files.h"
#include "support/plan.h"

namespace raymill::test {

enum class Backend { cpu, gpu };

std::unique_ptr<Renderer> open_renderer(Backend backend);

Renderer::SharedSnapshot snapshot_of(const SceneDescription& scene);
RenderRequest request_for(const Job& job, std::uint64_t id, const std::vector<PassFormat>& passes);

std::vector<PassImage> render_images(Renderer& renderer, const Job& job,
                                     const std::vector<PassFormat>& passes,
                                     std::uint64_t frame = 0);

// Colour as an EXR and a PNG have it.
struct Picture {
    PassImage linear, display;
};

Picture render_picture(Renderer& renderer, const Job& job, std::uint64_t frame = 0);

// The first frame of a job, as its EXR file has it.
FloatImage render_file(Backend backend, const std::filesystem::path& job,
                       const std::vector<std::string>& overrides = {});

// The same for a job or scene given as text, at 16 x 16 pixels unless the overrides say otherwise.
FloatImage render(Backend backend, const std::string& json,
                  const std::vector<std::string>& overrides = {});

Double3 color_at(const FloatImage& image, std::size_t x, std::size_t y);
Double3 mean_color(const FloatImage& image);

// The least and the greatest value of each channel.
Box color_range(const FloatImage& image);

inline Double3 grey(double value) { return {value, value, value}; }

// An EXR file whose pixels are color(x, y).
std::string make_exr(uint32_t width, uint32_t height,
                     const std::function<Double3(uint32_t, uint32_t)>& color);

}  // namespace raymill::test

// Defines one test for the CPU and one for the GPU, from a body that uses `backend`. `needs` is ""
// or "data".
#define TEST_ON_EACH_BACKEND_NEEDING(needs, name) \
    TEST_ON_EACH_BACKEND_AS(DOCTEST_ANONYMOUS(backend_test_), needs, name)
#define TEST_ON_EACH_BACKEND(name) TEST_ON_EACH_BACKEND_NEEDING("", name)
#define TEST_ON_EACH_BACKEND_AS(body, needs, name)                                       \
    static void body(Backend backend);                                                   \
    TEST_CASE(name " (CPU)" * doctest::test_suite("cpu " needs)) { body(Backend::cpu); } \
    TEST_CASE(name " (GPU)" * doctest::test_suite("gpu " needs)) { body(Backend::gpu); } \
    static void body(Backend backend)
