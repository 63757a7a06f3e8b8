#include "job/sampling/view_requirements.h"

#include <fmt/core.h>

#include <atomic>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "job/sampling/randomness.h"

namespace raymill {
namespace {

// Objects are looked for in this many pixels. One that is overlooked only costs another attempt.
constexpr std::uint32_t kPixelsForObjects = 8192;

constexpr std::uint32_t kFirstCoverageSample = 256;

std::uint32_t random_pixel(std::uint32_t index, std::uint32_t pixels) {
    return static_cast<std::uint32_t>(mix_bits(index + 1) % pixels);
}

bool shows_objects(const SceneQueries::InstancePass& pass, std::uint32_t pixels,
                   std::uint64_t least) {
    std::set<std::uint32_t> seen = {0};
    for (std::uint32_t i = 0; i < std::min(pixels, kPixelsForObjects) && seen.size() <= least; ++i)
        seen.insert(pass(pixels <= kPixelsForObjects ? i : random_pixel(i, pixels)));
    return seen.size() > least;
}

// A sample of the pixels grows until it decides. By Hoeffding's inequality, the mean of n random
// pixels errs by 3 / sqrt(n) with a chance of 1e-8. If no sample decides, every pixel is counted.
bool has_coverage(const SceneQueries::InstancePass& pass, const RenderSettings& render,
                  double least) {
    const std::uint32_t pixels = render.width * render.height;
    const double needed = least * pixels;
    std::uint32_t covered = 0;
    for (std::uint32_t taken = 0, size = kFirstCoverageSample; size <= pixels / 4; size *= 2) {
        for (; taken < size; ++taken) covered += pass(random_pixel(taken, pixels)) != 0 ? 1 : 0;
        if (least == 1 && covered < size) return false;
        const double excess = static_cast<double>(covered) / size - least;
        if (std::abs(excess) > 3 / std::sqrt(size)) return excess > 0;
    }
    std::atomic<std::uint32_t> total = 0;
    parallel_for(render.height, [&](std::size_t row) {
        const auto first = static_cast<std::uint32_t>(row) * render.width;
        std::uint32_t in_row = 0;
        for (std::uint32_t x = 0; x < render.width; ++x) in_row += pass(first + x) != 0 ? 1 : 0;
        total += in_row;
    });
    return total >= needed;
}

}  // namespace

ViewRequirements::ViewRequirements(const JobNode& node, const JobNode& objects)
    : clearance_(node.number_or("clearance", 0)),
      objects_(node.has("objects") ? node["objects"].integer() : 0),
      coverage_(node.number_or("coverage", 0)) {
    if (objects_ > objects.json().size())
        node["objects"].fail("the scene has only " + count_of(objects.json().size(), "object"));
}

std::optional<Rejection> ViewRequirements::first_unmet(const CameraDescription& camera,
                                                       const RenderSettings& render,
                                                       const std::vector<std::string>& subject,
                                                       const SceneQueries& scene) const {
    if (clearance_ > 0 && !scene.is_clear(camera.camera_to_world.position, clearance_))
        return Rejection::clearance;
    if (objects_ == 0 && coverage_ == 0) return std::nullopt;
    const SceneQueries::InstancePass pass = scene.instance_pass(camera, subject);
    if (!shows_objects(pass, render.width * render.height, objects_)) return Rejection::objects;
    if (coverage_ > 0 && !has_coverage(pass, render, coverage_)) return Rejection::coverage;
    return std::nullopt;
}

std::string ViewRequirements::describe(Rejection rejection) const {
    switch (rejection) {
        case Rejection::height:
            return R"(had no surface below, or no room at the "height" above it)";
        case Rejection::clearance:
            return fmt::format("came within {} of a surface", clearance_);
        case Rejection::objects:
            return "showed fewer than " + count_of(objects_, "object");
        case Rejection::coverage:
            return fmt::format("had a coverage below {}", coverage_);
        case Rejection::walled_in:
            return "stood within a solid or a sealed cavity";
    }
    throw std::logic_error("unknown rejection");
}

}  // namespace raymill
