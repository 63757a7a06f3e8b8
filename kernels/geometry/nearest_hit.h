// Keeps the nearest of the triangles that a ray is tested against.
#pragma once

#include "kernels/geometry/motion.h"

namespace raymill {

enum class Query { closest, any };

// The any-hit test for scenes without cut-outs, in which every intersection stops the ray.
struct AllOpaque {
    RM_FUNCTION bool operator()(const Geometry& /*geometry*/, const MeshPoint& /*point*/,
                                bool /*front*/) const {
        return true;
    }
};

enum class TestResult {
    rejected,
    accepted,
    tie_of_objects,  // Which of three such hits wins may depend on the order of their tests.
};

template <Query query>
class NearestHit {
  public:
    RM_FUNCTION explicit NearestHit(float t_max = 0) : t_(t_max) {}

    // No triangle beyond this distance can win, not even by a tie. So the result is the same
    // whether or not such triangles are tested.
    RM_FUNCTION float reach() const { return query == Query::any ? t_ : t_ * (1 + kWidestTie); }

    template <class Triangles, class AnyHit>
    RM_FUNCTION TestResult test(const Geometry& geometry, uint32_t instance,
                                const Triangles& triangles, uint32_t triangle, const Shear& shear,
                                const AnyHit& any_hit) {
        const TriangleHit candidate = intersect_triangle(triangles, triangle, shear);
        if (!(candidate.t > 0)) return TestResult::rejected;
        bool wins = candidate.t <= t_;
        bool is_tie_of_objects = false;
        if (query == Query::closest && instance_ != kNoInstance &&
            fabsf(candidate.t - t_) <
                minimum(fabsf(candidate.error) + fabsf(error_), t_ * kWidestTie))
            wins = wins_tie(geometry, instance, triangle, candidate, is_tie_of_objects);
        wins =
            wins && any_hit(geometry, {instance, triangle, candidate.edges / sum(candidate.edges)},
                            sign_bit(candidate.error) != 0);
        if (wins) {
            t_ = candidate.t;
            instance_ = instance;
            triangle_ = triangle;
            error_ = candidate.error;
        }
        if (is_tie_of_objects) return TestResult::tie_of_objects;
        return wins ? TestResult::accepted : TestResult::rejected;
    }

    RM_FUNCTION Hit hit() const { return {t_, instance_, triangle_, sign_bit(error_)}; }

  private:
    static constexpr float kWidestTie = 0x1p-10f;  // as a share of the distance

    RM_FUNCTION static uint32_t sign_bit(float x) { return reinterpret_bits<uint32_t>(x) >> 31; }

    // Decides between two hits whose distances differ by no more than their rounding errors. Of two
    // objects that show the same side, the one with the lower id wins, so that coplanar objects do
    // not depend on how the scene was rounded. Equal distances go to the lower id, then to the
    // lower instance, and then to the lower triangle, whatever the order of the visits.
    RM_FUNCTION bool wins_tie(const Geometry& geometry, uint32_t instance, uint32_t triangle,
                              const TriangleHit& candidate, bool& is_tie_of_objects) const {
        const Instance& own = geometry.instances[instance];
        const uint32_t label = label_of(own, triangle);
        const uint32_t rival = label_of(geometry.instances[instance_], triangle_);
        const bool is_level = candidate.t == t_;
        is_tie_of_objects = label != rival;
        if (is_tie_of_objects && (is_level || sign_bit(candidate.error) == sign_bit(error_)))
            return label < rival;
        if (!is_level) return candidate.t < t_;
        if (instance != instance_) return instance < instance_;
        return original_of(own, triangle) < original_of(own, triangle_);
    }

    float t_;
    uint32_t instance_ = kNoInstance;
    uint32_t triangle_ = 0;
    float error_ = 0;  // See TriangleHit. Its sign stands for Hit::front, which saves a register.
};

}  // namespace raymill
