#include "loader/outline_shells.h"

#include <map>
#include <set>

#include "bvh/convert.h"
#include "kernels/geometry/traversal.h"

namespace raymill {
namespace {

constexpr std::size_t kProbes = 64;            // the number of places at which a shell is examined
constexpr double kWidestGap = 0.1;             // as a share of the diagonal of the shell's box
constexpr std::size_t kMostProbedParts = 256;  // beyond this, a shell must lie in its object's part

// Sums over the triangles of one material in one mesh.
struct ShellMeasures {
    Box box;
    double area = 0;
    Double3 vector_area;  // zero for a closed surface
    double moment = 0;    // of the vector area about the origin

    void add(const Corners& corners) {
        const Double3 normal = to_double(cross(corners.b - corners.a, corners.c - corners.a)) * 0.5;
        box.add(to_double(corners.a));
        area += length(normal);
        vector_area = vector_area + normal;
        moment += dot(normal, to_double(corners.a));
    }

    bool is_inside_out() const {
        const double volume = (moment - dot(vector_area, box.center())) / 3;
        return length(vector_area) < 0.35 * area && volume < -0.002 * std::pow(area, 1.5);
    }
};

std::map<std::uint32_t, ShellMeasures> measure_materials(const PreparedMesh& mesh) {
    std::map<std::uint32_t, ShellMeasures> measures;
    auto current = measures.end();
    for (std::size_t i = 0; i < mesh.materials.size(); ++i) {
        if (current == measures.end() || current->first != mesh.materials[i])
            current = measures.try_emplace(mesh.materials[i]).first;
        if (mesh.is_original(i)) current->second.add(corners_of(mesh.triangles[i]));
    }
    return measures;
}

// Traces rays, in the file's coordinates, that pass through one material.
class ShellProbe {
  public:
    ShellProbe(std::span<const PreparedAsset::Part> parts, std::uint32_t material)
        : parts_(parts), material_(material) {}

    // Returns the nearest hit up to `origin + reach * direction`. Its instance is 0, or
    // kNoInstance.
    Hit nearest(Double3 origin, Double3 direction, float reach) const {
        Hit best{reach, kNoInstance, 0, 0};
        for (const PreparedAsset::Part& part : parts_) {
            const PreparedMesh& mesh = *part.mesh;
            if (mesh.invisibility) continue;
            const Instance instance{
                .entry = {linear_part({}), {}, mesh.nodes.data(), mesh.triangles.data()},
                .materials = mesh.materials.empty() ? nullptr : mesh.materials.data()};
            const Affine file_to_mesh = part.mesh_to_file.inverse();
            const Hit hit = trace<Query::closest, Levels::one>(
                {nullptr, &instance, nullptr, 1, instance.entry},
                {to_float(file_to_mesh.point(origin)), to_float(file_to_mesh.vector(direction))},
                best.t, [&](const Geometry&, const MeshPoint& point, bool) {
                    return material_of(instance, point.triangle) != material_;
                });
            if (hit.instance != kNoInstance) best = hit;
        }
        return best;
    }

  private:
    std::span<const PreparedAsset::Part> parts_;
    std::uint32_t material_;
};

// Probes the shell at triangles that are spread evenly by area.
bool wraps_an_object(const PreparedAsset& asset, const PreparedAsset::Part& part,
                     std::uint32_t material, const ShellMeasures& shell) {
    const ShellProbe probe(
        asset.parts.size() <= kMostProbedParts ? std::span(asset.parts) : std::span(&part, 1),
        material);
    const PreparedMesh& mesh = *part.mesh;
    const double gap = kWidestGap * length(shell.box.size());
    std::size_t probes = 0;
    std::size_t wrapping = 0;
    std::size_t exposed = 0;
    double area = 0;
    for (std::size_t i = 0; i < mesh.triangles.size(); ++i) {
        if (mesh.materials[i] != material || !mesh.is_original(i)) continue;
        const auto [a, b, c] = corners_of(mesh.triangles[i]);
        const Double3 normal = to_double(cross(b - a, c - a));
        area += length(normal) / 2;
        const auto due = static_cast<std::size_t>(std::lround(area / shell.area * kProbes));
        if (due <= probes) continue;
        const Double3 origin = part.mesh_to_file.point(to_double((a + b + c) / 3));
        const Double3 inwards = part.mesh_to_file.vector(normalize(normal) * gap);
        const Hit below = probe.nearest(origin, inwards, 1);
        if (below.instance != kNoInstance && below.front != 0) wrapping += due - probes;
        if (probe.nearest(origin, -inwards, 1).instance == kNoInstance) exposed += due - probes;
        probes = due;
    }
    return 4 * wrapping >= 3 * kProbes && 2 * exposed >= kProbes;
}

// Light gets through a shell of glass or of gauze, and so it hides nothing.
bool is_opaque(const MaterialSpec& material) {
    return material[Property::opacity].factor.x > 0.9 &&
           material[Property::transmission].factor.x == 0;
}

}  // namespace

std::vector<std::uint32_t> find_outline_shells(const PreparedAsset& asset) {
    constexpr std::size_t kMostCandidates = 64;  // each takes a pass over its mesh
    if (asset.materials.size() < 2) return {};
    std::set<std::uint32_t> shells;
    std::set<const PreparedMesh*> seen;
    std::size_t candidates = 0;
    for (const PreparedAsset::Part& part : asset.parts) {
        if (part.mesh->invisibility || !seen.insert(part.mesh.get()).second) continue;
        for (const auto& [material, measures] : measure_materials(*part.mesh)) {
            // A slot beyond the materials holds doubled faces, which have no inside.
            if (material < asset.materials.size() && is_opaque(asset.materials[material]) &&
                measures.is_inside_out() && ++candidates <= kMostCandidates &&
                wraps_an_object(asset, part, material, measures))
                shells.insert(material);
        }
    }
    return {shells.begin(), shells.end()};
}

}  // namespace raymill
