#include "assets/doubled_faces.h"

#include <bit>
#include <span>

#include "base/parallel.h"

namespace raymill {
namespace {

// A vertex with more faces than this is not examined, because the time would be quadratic.
constexpr std::size_t kMostFacesAtVertex = 256;

std::uint64_t mix_bits(std::uint64_t x) {
    x = (x ^ x >> 32) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9u;
    return x ^ x >> 32;
}

std::vector<std::uint64_t> hash_positions(const Mesh& mesh) {
    std::vector<std::uint64_t> hashes(mesh.positions.size());
    parallel_for_each(hashes.size(), [&](std::size_t i) {
        const Double3 p = mesh.positions[i];
        for (const double x : {p.x, p.y, p.z})  // adding 0 turns -0 into 0
            hashes[i] = mix_bits(hashes[i] + 1 + std::bit_cast<std::uint64_t>(x + 0.0));
    });
    return hashes;
}

// Returns a bit for each of +X, +Y, +Z, -X, -Y and -Z that makes more than the given cosine with
// the normal.
std::uint8_t directions_near(Double3 normal, double cosine) {
    const double least = cosine * cosine * dot(normal, normal);
    unsigned bits = 0;
    for (unsigned axis = 0; axis < 3; ++axis) {
        if (normal[axis] * normal[axis] > least) bits |= (normal[axis] > 0 ? 1u : 8u) << axis;
    }
    return static_cast<std::uint8_t>(bits);
}

// Returns the faces that meet a face of about the opposite direction at all three corners. This
// takes a few linear passes, and leaves almost nothing of a clean mesh.
std::vector<std::uint32_t> doubling_candidates(const Mesh& mesh,
                                               const std::vector<std::uint64_t>& hashes) {
    // Every normal has a cosine above 0.57 with some axis. The normal of a face that lies back to
    // back with it then has a cosine above 0.25 with the opposite axis.
    std::vector<std::uint8_t> offered(mesh.faces.size());
    std::vector<std::uint8_t> wanted(mesh.faces.size());
    parallel_for_each(mesh.faces.size(), [&](std::size_t i) {
        const Double3 normal = mesh.area_normal(mesh.faces[i]);
        offered[i] = directions_near(normal, 0.25);
        wanted[i] = directions_near(-normal, 0.57);
    });
    std::vector<std::uint8_t> at_vertex(hashes.size());
    for (std::size_t i = 0; i < mesh.faces.size(); ++i) {
        for (const std::uint32_t vertex : mesh.faces[i]) at_vertex[vertex] |= offered[i];
    }
    // Positions that collide in this table only add candidates.
    std::vector<std::uint8_t> at_position(std::bit_ceil(2 * mesh.faces.size()));
    const std::size_t mask = at_position.size() - 1;
    for (std::size_t i = 0; i < hashes.size(); ++i) at_position[hashes[i] & mask] |= at_vertex[i];
    for (std::size_t i = 0; i < hashes.size(); ++i) at_vertex[i] = at_position[hashes[i] & mask];

    std::vector<std::uint32_t> candidates;
    for (std::uint32_t i = 0; i < mesh.faces.size(); ++i) {
        const auto [a, b, c] = mesh.faces[i];
        const unsigned found = wanted[i] & at_vertex[a] & at_vertex[b] & at_vertex[c];
        if (wanted[i] != 0 && found == wanted[i]) candidates.push_back(i);
    }
    return candidates;
}

struct HashedCorner {
    std::uint64_t position;
    std::uint32_t face, corner;
};

// The unit edges that leave a corner, and the face's unit normal.
struct Sector {
    Double3 first, second, normal;

    Sector(const Mesh& mesh, const Face& face, std::size_t i)
        : first(normalize(mesh.positions[face[(i + 1) % 3]] - mesh.positions[face[i]])),
          second(normalize(mesh.positions[face[(i + 2) % 3]] - mesh.positions[face[i]])),
          normal(normalize(cross(first, second))) {}

    bool backs_onto(const Sector& other) const {
        if (!(dot(normal, other.normal) < kBackToBackCosine)) return false;
        const Double3 middle = normalize(first + second);
        return dot(cross(other.first, middle), other.normal) > -1e-9 &&
               dot(cross(middle, other.second), other.normal) > -1e-9;
    }
};

bool is_same_face(const Mesh& mesh, std::uint32_t first, std::uint32_t second) {
    if (!mesh.materials.empty() && mesh.materials[first] != mesh.materials[second]) return false;
    const auto is_same_vertex = [&](std::uint32_t a, std::uint32_t b) {
        return mesh.positions[a] == mesh.positions[b] &&
               (mesh.uvs.empty() || mesh.uvs[a] == mesh.uvs[b]) &&
               (mesh.colors.empty() || mesh.colors[a] == mesh.colors[b]);
    };
    Face turned = mesh.faces[second];
    for (int turns = 0; turns < 3; ++turns) {
        if (std::ranges::equal(mesh.faces[first], turned, is_same_vertex)) return true;
        turned = {turned[1], turned[2], turned[0]};
    }
    return false;
}

// Returns the hash and the index of each face whose hash may occur twice, sorted.
std::vector<std::pair<std::uint64_t, std::uint32_t>> repetition_candidates(const Mesh& mesh) {
    const std::vector<std::uint64_t> hashes = hash_positions(mesh);
    const auto hash_of = [&](const Face& face) {
        return hashes[face[0]] + hashes[face[1]] + hashes[face[2]];
    };
    const std::size_t mask = std::bit_ceil(8 * mesh.faces.size()) - 1;
    std::vector<std::uint8_t> seen(mask / 4 + 1);  // two bits a hash: seen once, and seen again
    for (const Face& face : mesh.faces) {
        const std::size_t slot = hash_of(face) & mask;
        const unsigned once = 1u << slot % 4 * 2;
        seen[slot / 4] |= static_cast<std::uint8_t>(once | (seen[slot / 4] & once) << 1);
    }
    std::vector<std::pair<std::uint64_t, std::uint32_t>> candidates;
    for (std::uint32_t i = 0; i < mesh.faces.size(); ++i) {
        const std::uint64_t hash = hash_of(mesh.faces[i]);
        if ((seen[(hash & mask) / 4] >> hash % 4 * 2 & 2) != 0) candidates.emplace_back(hash, i);
    }
    std::sort(candidates.begin(), candidates.end());
    return candidates;
}

}  // namespace

// A face is doubled if, at each of its corners, another face backs onto the middle of the corner.
std::vector<std::uint32_t> find_doubled_faces(const Mesh& mesh) {
    const std::vector<std::uint64_t> hashes = hash_positions(mesh);
    std::vector<std::uint32_t> faces = doubling_candidates(mesh, hashes);
    std::vector<HashedCorner> corners;
    corners.reserve(3 * faces.size());
    for (const std::uint32_t face : faces) {
        for (std::uint32_t i = 0; i < 3; ++i)
            corners.push_back({hashes[mesh.faces[face][i]], face, i});
    }
    std::ranges::sort(corners, {}, &HashedCorner::position);

    std::vector<bool> is_covered(mesh.faces.size());  // at some corner
    std::vector<bool> is_bare(mesh.faces.size());     // at some corner
    std::vector<Sector> sectors;
    for (auto first = corners.begin(), end = first; first != corners.end(); first = end) {
        while (end != corners.end() && end->position == first->position) ++end;
        const std::span at_position(first, end);
        if (at_position.size() > kMostFacesAtVertex) continue;
        sectors.clear();
        for (const HashedCorner& each : at_position)
            sectors.emplace_back(mesh, mesh.faces[each.face], each.corner);
        for (std::size_t i = 0; i < sectors.size(); ++i) {
            const bool covered = std::ranges::any_of(
                sectors, [&](const Sector& other) { return sectors[i].backs_onto(other); });
            (covered ? is_covered : is_bare)[at_position[i].face] = true;
        }
    }
    std::erase_if(faces, [&](std::uint32_t face) { return is_bare[face] || !is_covered[face]; });
    return faces;
}

void remove_repeated_faces(Mesh& mesh) {
    constexpr std::size_t kMostRivals = 16;  // bounds the time where many faces coincide
    std::vector<bool> repeats(mesh.faces.size());
    std::vector<std::uint32_t> kept;  // the distinct faces that have the current hash
    std::uint64_t current = 0;
    bool found = false;
    for (const auto& candidate : repetition_candidates(mesh)) {
        const std::uint32_t face = candidate.second;
        if (candidate.first != current) kept.clear();
        current = candidate.first;
        const auto is_same = [&](std::uint32_t other) { return is_same_face(mesh, other, face); };
        // A face without area stays, so that it is counted when it is dropped.
        if (std::ranges::any_of(kept, is_same) && length(mesh.area_normal(mesh.faces[face])) > 0) {
            repeats[face] = found = true;
        } else if (kept.size() < kMostRivals) {
            kept.push_back(face);
        }
    }
    if (found) mesh.remove_faces(repeats);
}

}  // namespace raymill
