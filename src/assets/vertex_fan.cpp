#include "assets/vertex_fan.h"

#include <optional>

#include "assets/doubled_faces.h"

namespace raymill {
namespace {

// An edge of a face at the vertex. `side` is the edge's index in FanFace::ends.
struct FanEdge {
    std::uint32_t end, side, face;

    std::array<std::uint32_t, 3> key() const { return {end, side, face}; }
};

std::vector<FanEdge> sorted_edges(std::span<const FanFace> faces) {
    std::vector<FanEdge> edges;
    for (std::uint32_t i = 0; i < faces.size(); ++i) {
        for (const std::uint32_t side : {0u, 1u}) edges.push_back({faces[i].ends[side], side, i});
    }
    std::ranges::sort(edges, {}, &FanEdge::key);
    return edges;
}

class FanWalker {
  public:
    explicit FanWalker(std::span<const FanFace> faces)
        : faces_(faces), edges_(sorted_edges(faces)), last_start_(faces.size(), kNone) {}

    // A face of a sheet. Its sign is -1 if it is wound against the sheet's first face.
    struct Step {
        std::uint32_t face;
        double sign;
    };

    std::vector<Step> sheet_of(std::uint32_t start) {
        std::vector<Step> sheet = {{start, 1}};
        last_start_[start] = start;
        for (const std::uint32_t direction : {0u, 1u}) {
            std::uint32_t side = direction;  // the edge by which the walk leaves a face
            for (Step step = sheet[0]; sheet.size() < kLongestSheet;) {
                if (faces_[step.face].ends[side] == faces_[start].ends[1 - direction]) return sheet;
                const std::optional<FanEdge> entry = neighbour(step.face, side, start);
                if (!entry) break;
                step = {entry->face, entry->side == side ? -step.sign : step.sign};
                side = 1 - entry->side;
                sheet.push_back(step);
                last_start_[step.face] = start;
            }
        }
        return sheet;
    }

  private:
    static constexpr std::uint32_t kNone = 0xffffffffu;

    // These limits bound the time that a tangle of faces can take.
    static constexpr std::size_t kLongestSheet = 4096;
    static constexpr int kMostFacesAtEdge = 16;

    // Of the faces at an edge, those that are wound like `face` come first, and then the flattest.
    std::optional<FanEdge> neighbour(std::uint32_t face, std::uint32_t side,
                                     std::uint32_t start) const {
        const std::uint32_t end = faces_[face].ends[side];
        std::optional<FanEdge> best;
        double best_score = 0;
        auto edge = std::ranges::lower_bound(edges_, end, {}, &FanEdge::end);
        for (int i = 0; i < kMostFacesAtEdge && edge != edges_.end() && edge->end == end;
             ++i, ++edge) {
            const bool is_alike = edge->side != side;
            const double cosine =
                dot(faces_[face].normal, faces_[edge->face].normal) * (is_alike ? 1 : -1);
            const double score = cosine + (is_alike ? 4 : 1);
            if (last_start_[edge->face] != start && cosine >= kBackToBackCosine &&
                score > best_score) {
                best = *edge;
                best_score = score;
            }
        }
        return best;
    }

    std::span<const FanFace> faces_;
    std::vector<FanEdge> edges_;
    std::vector<std::uint32_t> last_start_;  // of the latest walk that visited each face
};

}  // namespace

std::vector<Double3> normals_around_vertex(std::span<const FanFace> faces) {
    FanWalker walker(faces);
    std::vector<Double3> normals(faces.size());
    for (std::uint32_t start = 0; start < faces.size(); ++start) {
        if (normals[start] != Double3{}) continue;
        const std::vector<FanWalker::Step> sheet = walker.sheet_of(start);
        Double3 sum;
        for (const auto& [face, sign] : sheet)
            sum = sum + faces[face].normal * (sign * faces[face].angle);
        for (const auto& [face, sign] : sheet) {
            if (normals[face] == Double3{}) normals[face] = normalize(sum) * sign;
        }
    }
    return normals;
}

bool has_inconsistent_winding(std::span<const FanFace> faces) {
    const std::vector<FanEdge> edges = sorted_edges(faces);
    const auto run_alike = [](const FanEdge& a, const FanEdge& b) {
        return a.end == b.end && a.side == b.side;
    };
    return std::ranges::adjacent_find(edges, run_alike) != edges.end();
}

}  // namespace raymill
