#include "physics/solid.h"

#include <fmt/core.h>

#include "base/error.h"
#include "kernels/sampling/sobol.h"
#include "loader/overridden_asset.h"

namespace raymill {
namespace {

// An object that touches another is this share of its size away, so their faces never coincide.
constexpr double kContactGap = 1e-4;

// The work of a query besides that of its vertices.
constexpr std::uint64_t kWorkOfQuery = 100;

// A collider that is larger or smaller than its object by this factor has the wrong unit.
constexpr double kMostColliderRatio = 20;

// A closed obstacle that is this many times as high as an object may be its room.
constexpr double kLowestRoom = 10;

Box box_of(const WorldTriangle& triangle) { return ConvexSet{triangle, {}}.box(); }

}  // namespace

Solid::Solid(const Body& body, ShapeCache& cache)
    : body_(&body),
      parts_(body.collider ? in_context(body.description->collider.value().where,
                                        [&] { return cache.parts_of(body.collider); })
                           : cache.hull_of(body.asset, body.revealed)) {
    const Box bounds = framed_bounds(*body.asset, body.revealed);
    const Affine sides = body.file_to_world * scaling(bounds.size());
    center_in_file_ = bounds.center();
    size_ = std::max({length(sides.x), length(sides.y), length(sides.z)});
    set_move({});
    const double ratio = length(box_.size()) / length(body.file_to_world.around(bounds).size());
    if (body.collider && !(ratio > 1 / kMostColliderRatio && ratio < kMostColliderRatio))
        throw InputError(
            fmt::format("{}: is {:.3g} times the size of its object; a collider must have the "
                        "coordinates of the "
                        "object's own file",
                        body.description->collider.value().where, ratio));
}

void Solid::set_move(const Affine& move) {
    move_ = move;
    file_to_world_ = move * body_->file_to_world;
    part_boxes_.clear();
    box_ = {};
    for (std::size_t part = 0; part < parts_->size(); ++part)
        box_.add(part_boxes_.emplace_back(set_of(part).box()));
}

void Solid::shift(Double3 offset) {
    move_.position = move_.position + offset;
    file_to_world_ = move_ * body_->file_to_world;
    for (Box& box : part_boxes_) box = {box.low + offset, box.high + offset};
    box_ = {box_.low + offset, box_.high + offset};
}

void Solid::try_random_position() {
    const std::optional<Box>& region = rule().region;
    if (!region) return;
    const Double3 shares{random(), random(), random()};
    Double3 goal = region->low + scaling(region->size()).vector(shares);
    if (rule().mode != PlaceMode::floating) goal.z = center().z;
    shift(goal - center());
}

double Solid::random() {
    const std::uint64_t bits = mix_bits(body_->key + ++draws_ * 0x9e3779b97f4a7c15u);
    return static_cast<double>(bits >> 11) * 0x1p-53;
}

double Solid::gap() const { return kContactGap * size_; }

bool Solid::part_overlaps(std::size_t part, const ConvexSet& other) const {
    work_ += kWorkOfQuery + set_of(part).points.size() + other.points.size();
    return separation_of(set_of(part), other, gap() / 100).distance == 0;
}

bool Solid::overlaps(const Solid& other) const {
    if (!box_.overlaps(other.box_)) return false;
    for (std::size_t i = 0; i < part_boxes_.size(); ++i) {
        for (std::size_t k = 0; k < other.part_boxes_.size(); ++k) {
            if (part_boxes_[i].overlaps(other.part_boxes_[k]) && part_overlaps(i, other.set_of(k)))
                return true;
        }
    }
    return false;
}

bool Solid::overlaps(const Obstacle& obstacle, const Box& support) const {
    if (!box_.overlaps(obstacle.box())) return false;
    std::vector<WorldTriangle> triangles;
    for (std::size_t part = 0; part < part_boxes_.size(); ++part) {
        obstacle.find_triangles(part_boxes_[part], triangles);
        work_ += triangles.size();
        for (const WorldTriangle& triangle : triangles) {
            if (part_overlaps(part, {triangle, {}})) return true;
        }
    }
    return !is_room(obstacle, support) &&
           obstacle.encloses(file_to_world_.point(parts()[0].centroid));
}

bool Solid::is_room(const Obstacle& obstacle, const Box& support) const {
    const Box room = obstacle.box().padded(gap());
    const bool is_floating = rule().mode == PlaceMode::floating;
    const auto is_around = [&](Box space) {
        if (!is_floating) space.low.z = space.high.z = center().z;
        return largest(room.low - space.low) <= 0 && largest(space.high - room.high) <= 0;
    };
    return !obstacle.description().place && is_around(rule().region.value_or(support)) &&
           (is_floating || is_around(support) || room.size().z > kLowestRoom * size_);
}

double Solid::descent_of_part(std::size_t part, const ConvexSet& other, const Box& others_box,
                              double limit) const {
    Box path = part_boxes_[part].padded(gap());
    path.low.z -= limit;
    if (!path.overlaps(others_box)) return limit;
    work_ += 2 * (kWorkOfQuery + set_of(part).points.size() + other.points.size());
    return std::min(raymill::descent_to(set_of(part), other, gap(), limit), limit);
}

double Solid::descent_to(const Solid& other, double limit) const {
    Box path = box_.padded(gap());
    path.low.z -= limit;
    if (!path.overlaps(other.box_)) return limit;
    for (std::size_t i = 0; i < part_boxes_.size(); ++i) {
        for (std::size_t k = 0; k < other.part_boxes_.size(); ++k)
            limit = descent_of_part(i, other.set_of(k), other.part_boxes_[k], limit);
    }
    return limit;
}

// The highest triangles come first, so that most of the others are soon out of reach.
double Solid::descent_to(const Obstacle& obstacle, double limit) const {
    std::vector<WorldTriangle> triangles;
    for (std::size_t part = 0; part < part_boxes_.size(); ++part) {
        Box path = part_boxes_[part].padded(gap());
        path.low.z = std::max(path.low.z - limit, obstacle.box().low.z - gap());
        if (path.low.z > path.high.z) continue;
        obstacle.find_triangles(path, triangles);
        work_ += triangles.size();
        std::ranges::stable_sort(triangles, std::greater(), [](const WorldTriangle& each) {
            return std::max({each[0].z, each[1].z, each[2].z});
        });
        for (const WorldTriangle& triangle : triangles)
            limit = descent_of_part(part, {triangle, {}}, box_of(triangle), limit);
    }
    return limit;
}

}  // namespace raymill
