#include "physics/shape_cache.h"

#include <fmt/core.h>
#include <meshoptimizer.h>

#include <numeric>

#include "base/error.h"
#include "bvh/convert.h"

namespace raymill {
namespace {

constexpr std::size_t kMostColliderParts = 256;

// Joins the corners that lie at one point, since files split their vertices at seams and creases.
class WeldedMesh {
  public:
    void add(const PreparedMesh& source, const Affine& transform) {
        for (std::size_t i = 0; i < source.triangles.size(); ++i) {
            if (!source.is_original(i)) continue;
            const Corners corners = corners_of(source.triangles[i]);
            for (const Vec3 corner : {corners.a, corners.b, corners.c})
                corners_.push_back(transform.point(to_double(corner)));
        }
    }

    Mesh mesh() const {
        std::vector<unsigned> vertex_of(corners_.size());
        Mesh result;
        result.positions.resize(meshopt_generateVertexRemap(vertex_of.data(), nullptr,
                                                            corners_.size(), corners_.data(),
                                                            corners_.size(), sizeof(Double3)));
        result.faces.resize(corners_.size() / 3);
        for (std::size_t i = 0; i < corners_.size(); ++i) {
            result.positions[vertex_of[i]] = corners_[i];
            result.faces[i / 3][i % 3] = vertex_of[i];
        }
        return result;
    }

  private:
    std::vector<Double3> corners_;
};

std::vector<Double3> vertices_of(const PreparedAsset& asset, InvisibilitySet revealed) {
    std::vector<Double3> points;
    for (const PreparedAsset::Part& part : asset.parts) {
        if (!is_solid(*part.mesh, revealed)) continue;
        std::vector<bool> is_taken;
        for (const Triangle& triangle : part.mesh->triangles) {
            const Corners corners = corners_of(triangle);
            const std::array positions = {corners.a, corners.b, corners.c};
            for (std::size_t i = 0; i < 3; ++i) {
                const std::uint32_t vertex = triangle.rows[i].vertex;
                if (vertex >= is_taken.size()) is_taken.resize(2 * std::size_t{vertex} + 1);
                if (is_taken[vertex]) continue;
                is_taken[vertex] = true;
                points.push_back(part.mesh_to_file.point(to_double(positions[i])));
            }
        }
    }
    return points;
}

// Faces belong together across an edge that no third face has. Parts that touch thus stay apart.
std::vector<std::vector<Double3>> connected_pieces(const Mesh& mesh) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::size_t>> faces_at_edge;
    for (std::size_t face = 0; face < mesh.faces.size(); ++face) {
        for (std::size_t i = 0; i < 3; ++i)
            faces_at_edge[std::minmax(mesh.faces[face][i], mesh.faces[face][(i + 1) % 3])]
                .push_back(face);
    }
    std::vector<std::size_t> parents(mesh.faces.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root_of = [&](std::size_t face) {
        while (parents[face] != face) face = parents[face] = parents[parents[face]];
        return face;
    };
    for (const auto& [edge, faces] : faces_at_edge) {
        if (faces.size() == 2) parents[root_of(faces[0])] = root_of(faces[1]);
    }
    std::map<std::size_t, std::size_t> piece_of_root;
    std::vector<std::vector<Double3>> pieces;
    for (std::size_t face = 0; face < mesh.faces.size(); ++face) {
        const auto [piece, is_new] = piece_of_root.try_emplace(root_of(face), pieces.size());
        if (is_new) pieces.emplace_back();
        for (const std::uint32_t vertex : mesh.faces[face])
            pieces[piece->second].push_back(mesh.positions[vertex]);
    }
    return pieces;
}

PreparedMesh simplify(const PreparedMesh& source, double error) {
    WeldedMesh welded;
    welded.add(source, {});
    Mesh mesh = welded.mesh();
    std::vector<Vec3> positions(mesh.positions.size());
    std::ranges::transform(mesh.positions, positions.begin(), to_float);
    std::vector<Face> faces(mesh.faces.size());
    const std::size_t corners = meshopt_simplify(
        faces[0].data(), mesh.faces[0].data(), 3 * faces.size(), &positions[0].x, positions.size(),
        sizeof(Vec3), 0, static_cast<float>(error / largest(source.bounds.size())), 0, nullptr);
    faces.resize(corners / 3);
    if (!faces.empty()) mesh.faces = std::move(faces);
    return prepare_mesh(mesh);
}

}  // namespace

template <class Shape, class Make>
std::shared_ptr<const Shape> ShapeCache::cached(const std::shared_ptr<const void>& source,
                                                int variant, const Make& make) {
    std::packaged_task<std::shared_ptr<const void>()> task(
        [&] { return std::make_shared<const Shape>(make()); });
    std::unique_lock lock(mutex_);
    if (entries_.size() > 2 * size_after_sweep_) {
        std::erase_if(entries_, [](const auto& entry) { return entry.second.source.expired(); });
        size_after_sweep_ = entries_.size();
    }
    Entry& entry = entries_[{source.get(), variant}];
    const bool is_new = entry.source.expired();
    if (is_new) entry = {source, task.get_future().share()};
    const std::shared_future<std::shared_ptr<const void>> shape = entry.shape;
    lock.unlock();
    if (is_new) task();
    return std::static_pointer_cast<const Shape>(shape.get());
}

SharedParts ShapeCache::hull_of(const std::shared_ptr<const PreparedAsset>& asset,
                                InvisibilitySet revealed) {
    int variant = 0;
    for (const Invisibility cause : kInvisibilities)
        variant = 2 * variant + (revealed.has(cause) ? 1 : 0);
    return cached<std::vector<ConvexPart>>(asset, variant, [&] {
        std::vector<Double3> points = vertices_of(*asset, revealed);
        if (points.empty()) points = {asset->bounds.low, asset->bounds.high};
        return std::vector{convex_hull_of(points)};
    });
}

SharedParts ShapeCache::parts_of(const std::shared_ptr<const PreparedAsset>& collider) {
    return cached<std::vector<ConvexPart>>(collider, -1, [&] {
        WeldedMesh welded;
        for (const PreparedAsset::Part& part : collider->parts)
            welded.add(*part.mesh, part.mesh_to_file);
        const std::vector<std::vector<Double3>> pieces = connected_pieces(welded.mesh());
        if (pieces.size() > kMostColliderParts)
            throw InputError(fmt::format("has {} separate parts; the limit for a collider is {}",
                                         pieces.size(), kMostColliderParts));
        std::vector<ConvexPart> parts(pieces.size());
        std::ranges::transform(pieces, parts.begin(), convex_hull_of);
        return parts;
    });
}

// The error is rounded down to a power of the root of two, so that objects of similar sizes share
// the result.
std::shared_ptr<const PreparedMesh> ShapeCache::simplified(
    const std::shared_ptr<const PreparedMesh>& mesh, double error) {
    const int exponent = std::ilogb(error * error);
    return cached<PreparedMesh>(
        mesh, exponent, [&] { return simplify(*mesh, std::sqrt(std::ldexp(1.0, exponent))); });
}

}  // namespace raymill
