#pragma once

#include "physics/obstacle.h"
#include "physics/separation.h"

namespace raymill {

// The convex parts of an object that is being placed. Its queries use their exact hulls.
class Solid {
  public:
    // Throws an InputError if the body's collider cannot be used.
    Solid(const Body& body, ShapeCache& cache);

    const ObjectDescription& description() const { return *body_->description; }
    const PlaceRule& rule() const { return description().place.value(); }
    const std::vector<ConvexPart>& parts() const { return *parts_; }
    const Affine& file_to_world() const { return file_to_world_; }
    const Box& box() const { return box_; }

    // The longest side and the centre of the box in its file, as they are in the world.
    double size() const { return size_; }
    Double3 center() const { return file_to_world_.point(center_in_file_); }

    // The rigid transform from where its job put it to where it is now.
    const Affine& move() const { return move_; }
    void set_move(const Affine& move);
    void shift(Double3 offset);

    // Moves its centre to the next random point of its region, if it has one. Only a floating
    // object changes its z.
    void try_random_position();

    // Returns the next number of its own random sequence, between 0 and 1.
    double random();

    bool overlaps(const Solid& other) const;

    // Returns true if it crosses the obstacle's triangles, or is inside them. A room may be
    // entered. `support` is the box around its supports.
    bool overlaps(const Obstacle& obstacle, const Box& support) const;

    // These return how far it can fall until it touches the other, or else `limit`.
    double descent_to(const Solid& other, double limit) const;
    double descent_to(const Obstacle& obstacle, double limit) const;

    // Counts the effort of the queries so far, which is the same on every machine.
    std::uint64_t work() const { return work_; }

  private:
    ConvexSet set_of(std::size_t part) const { return {(*parts_)[part].vertices, file_to_world_}; }
    double gap() const;

    // A room is around the whole region. Unlike a pallet, it is around the supports too, or is
    // high.
    bool is_room(const Obstacle& obstacle, const Box& support) const;
    bool part_overlaps(std::size_t part, const ConvexSet& other) const;
    double descent_of_part(std::size_t part, const ConvexSet& other, const Box& others_box,
                           double limit) const;

    const Body* body_;
    SharedParts parts_;
    Double3 center_in_file_;
    double size_ = 0;
    Affine move_, file_to_world_;
    std::vector<Box> part_boxes_;
    Box box_;
    std::uint64_t draws_ = 0;
    mutable std::uint64_t work_ = 0;
};

}  // namespace raymill
