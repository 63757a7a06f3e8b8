#include "job/sampling/inside_sampler.h"

#include <numbers>

namespace raymill {
namespace {

// A surface that is nearer than the height by this share of it is another surface.
constexpr double kHeightTolerance = 1e-3;

constexpr std::uint32_t kProbeRays = 32, kProbePoints = 64, kLeastRoomPoints = 2;

// Returns true if at least `least` rays of a Fibonacci lattice see this side of a surface.
bool is_surrounded(Double3 point, SceneQueries::Side side, std::uint32_t least,
                   const SceneQueries& scene) {
    std::uint32_t others = 0;
    for (std::uint32_t i = 0; i < kProbeRays && others + least <= kProbeRays; ++i) {
        const double z = 1 - (2.0 * i + 1) / kProbeRays;
        const double azimuth = 2 * std::numbers::pi * std::numbers::phi * i;
        const double radius = std::sqrt(1 - z * z);
        const Double3 direction{radius * std::cos(azimuth), radius * std::sin(azimuth), z};
        if (scene.side_seen(point, direction) != side) ++others;
    }
    return others + least <= kProbeRays;
}

Box read_camera_region(const JobNode& node) {
    const auto corners = node.json().get<std::array<std::vector<double>, 2>>();
    const auto& [low, high] = corners;
    if (low.size() != high.size()) node.fail("its two corners differ in length");
    if (!std::ranges::equal(low, high, std::less_equal()))
        node.fail("must be the low corner and then the high one");
    const bool has_z = low.size() == 3;
    return {{low[0], low[1], has_z ? low[2] : 0}, {high[0], high[1], has_z ? high[2] : 0}};
}

}  // namespace

InsideSampler::InsideSampler(const JobNode& set, const JobNode& objects, const ObjectGroups& groups)
    : set_(set) {
    set.exclude("object", "region");
    for (const char* angle : {"elevation", "azimuth"}) set.exclude("look_at", angle);
    if (set.has("object")) object_ = read_object_name(set["object"], objects, groups);
    if (!set.has("region")) return;
    region_ = read_camera_region(set["region"]);
    limits_z_ = set["region"].json()[0].size() == 3;
    if (!limits_z_ && !set.has("height"))
        set["region"].fail(R"(needs a z in each corner, unless the set has a "height")");
}

Box InsideSampler::box_in(const SceneQueries& scene) const {
    Box box = region_ && limits_z_ ? *region_ : scene.box_of(object_);
    if (box.empty() && object_.empty()) set_.fail("the scene has no object to stand in");
    if (box.empty())
        set_["object"].fail("the object " + brief(object_) + " is not in this frame's scene");
    if (!limits_z_) {
        const Box& plan = region_.value();
        box = {{plan.low.x, plan.low.y, box.low.z}, {plan.high.x, plan.high.y, box.high.z}};
    }
    return box;
}

// The point is uniform in the box, and finds its floor by looking down. So each floor of a house
// gets cameras in proportion to the volume above it.
std::optional<Double3> InsideSampler::position(RandomStream& random, std::optional<double> height,
                                               const SceneQueries& scene) const {
    Box box = box_in(scene);
    // A box that is too low to stand in is a floor to stand on.
    if (height && box.size().z < *height && !(region_ && limits_z_)) box.high.z += *height;
    const Double3 size = box.size();
    Double3 point =
        box.low + Double3{size.x * random.next(), size.y * random.next(), size.z * random.next()};
    if (!height) return point;

    const std::optional<double> to_floor = scene.distance_down(point);
    if (!to_floor) return std::nullopt;
    point.z += *height - *to_floor;
    const double slack = kHeightTolerance * *height;
    if (point.z < box.low.z - slack || point.z > box.high.z + slack) return std::nullopt;
    point.z = std::clamp(point.z, box.low.z, box.high.z);
    // A point under a table must not rise through it.
    if (scene.distance_down(point).value_or(0) < *height - 2 * slack) return std::nullopt;
    return point;
}

// A point in a solid sees mostly the backs of faces. But so does every point of a room that is a
// box seen from within, and a closed room without lamps is sealed everywhere. So a point is
// rejected only if the box has better ones, which are surrounded by fronts and not sealed.
bool InsideSampler::is_walled_in(Double3 point, const SceneQueries& scene) const {
    using enum SceneQueries::Side;
    const bool is_in_solid = is_surrounded(point, back, kProbeRays / 2 + 1, scene);
    if (!is_in_solid && !scene.is_sealed(point)) return false;
    const Box box = box_in(scene);
    const Double3 size = box.size();
    std::uint32_t found = 0;
    for (std::uint64_t i = 0; i < kProbePoints && found < kLeastRoomPoints; ++i) {
        const auto share = [&](std::uint64_t axis) {
            return std::ldexp(static_cast<double>(mix_bits(3 * i + axis + 1)), -64);
        };
        const Double3 probe =
            box.low + Double3{size.x * share(0), size.y * share(1), size.z * share(2)};
        if (is_surrounded(probe, front, kProbeRays * 7 / 8, scene) &&
            (is_in_solid || !scene.is_sealed(probe)))
            ++found;
    }
    return found == kLeastRoomPoints;
}

}  // namespace raymill
