#include "assets/polygon.h"

#include <numeric>

namespace raymill {
namespace {

// Triangulates a polygon by ear clipping, in the plane that fits the polygon best.
class EarClipper {
  public:
    EarClipper(const Mesh& mesh, std::span<const std::uint32_t> corners)
        : previous_(corners.size()), next_(corners.size()) {
        const std::size_t count = corners.size();
        for (std::size_t i = 0; i < count; ++i) {
            points_.push_back(mesh.positions[corners[i]] - mesh.positions[corners[0]]);
            previous_[i] = (i + count - 1) % count;
            next_[i] = (i + 1) % count;
        }
        for (std::size_t i = 0; i < count; ++i) {
            normal_ = normal_ + cross(points_[i], points_[next_[i]]);
        }
        for (std::size_t i = 0; i < count; ++i) {
            if (side(previous_[i], i, next_[i]) < 0) reflex_.push_back(i);
        }
    }

    template <class Emit>
    void clip(const Emit& emit) {
        // A convex polygon, or one that crosses itself and so runs out of ears, ends as a fan. The
        // budget keeps a huge polygon from taking cubic time.
        std::size_t budget = reflex_.empty() ? 0 : 200'000'000 / reflex_.size();
        std::size_t tip = 1;
        std::size_t refused = 0;
        for (std::size_t left = points_.size(); left > 2; tip = next_[tip]) {
            if (budget > 0) {
                budget = refused < left ? budget - 1 : 0;
                if (!is_ear(tip)) {
                    ++refused;
                    continue;
                }
            }
            emit(previous_[tip], tip, next_[tip]);
            next_[previous_[tip]] = next_[tip];
            previous_[next_[tip]] = previous_[tip];
            refused = 0;
            --left;
        }
    }

  private:
    double side(std::size_t a, std::size_t b, std::size_t c) const {
        return dot(cross(points_[b] - points_[a], points_[c] - points_[a]), normal_);
    }

    bool is_ear(std::size_t tip) const {
        const std::size_t a = previous_[tip];
        const std::size_t c = next_[tip];
        return side(a, tip, c) > 0 && std::none_of(reflex_.begin(), reflex_.end(), [&](auto p) {
                   const Double3 point = points_[p];
                   return point != points_[a] && point != points_[tip] && point != points_[c] &&
                          side(a, tip, p) >= 0 && side(tip, c, p) >= 0 && side(c, a, p) >= 0;
               });
    }

    std::vector<Double3> points_;
    std::vector<std::size_t> previous_, next_, reflex_;
    Double3 normal_;
};

}  // namespace

void add_polygon(Mesh& mesh, std::span<const std::uint32_t> corners) {
    if (corners.size() < 3) return;
    check_count(mesh.faces.size() + corners.size() - 2, kMaxTriangles, "triangles");
    const auto emit = [&](std::size_t a, std::size_t b, std::size_t c) {
        mesh.faces.push_back({corners[a], corners[b], corners[c]});
    };
    if (corners.size() == 3) {
        emit(0, 1, 2);
    } else {
        EarClipper(mesh, corners).clip(emit);
    }
}

}  // namespace raymill
