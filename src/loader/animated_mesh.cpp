#include "loader/animated_mesh.h"

#include <map>
#include <set>
#include <span>

#include "base/parallel.h"
#include "bvh/convert.h"

namespace raymill {
namespace {

// An animation is measured at so many times that about this many vertices are posed in all.
constexpr std::size_t kMeasuredVertices = 4'000'000;
constexpr std::size_t kFewestTimes = 32, kMostTimes = 512;

// A node that held triangles of two groups would grow huge once they part. So the tree is built
// with the groups drawn apart, as in an exploded view.
std::vector<Double3> exploding_shifts(const Mesh& mesh, const Binding& binding) {
    const auto group_of = [&](std::size_t vertex) {
        return binding.vertices[mesh.sources[vertex]].group;
    };
    std::map<std::uint32_t, Box> groups;
    Box whole;
    for (std::size_t i = 0; i < mesh.positions.size(); ++i) {
        if (!(length(mesh.positions[i]) < 1e60)) continue;
        groups[group_of(i)].add(mesh.positions[i]);
        whole.add(mesh.positions[i]);
    }
    std::vector<Double3> shifts(mesh.positions.size());
    for (std::size_t i = 0; i < shifts.size(); ++i) {
        if (const auto own = groups.find(group_of(i)); own != groups.end())
            shifts[i] = (own->second.center() - whole.center()) * 4;
    }
    return shifts;
}

// The normal and the tangent may have been made or mended in the reference pose, so they are taken
// back from there.
void add_bound_vertex(PreparedMesh& mesh, const Binding& binding, std::size_t index) {
    MeshRig& rig = mesh.rig;
    const Binding::Vertex& source = binding.vertices[mesh.vertex_sources[index]];
    const Binding::Vertex& next = binding.vertices[mesh.vertex_sources[index] + 1];
    BoundVertex& vertex =
        rig.vertices.emplace_back(BoundVertex{{to_float(source.position), {}, {}},
                                              static_cast<uint32_t>(rig.influences.size()),
                                              static_cast<uint32_t>(rig.offsets.size())});
    Affine blend{{}, {}, {}, {}};
    for (uint32_t i = source.first_influence; i < next.first_influence; ++i) {
        const Influence& influence = rig.influences.emplace_back(binding.influences[i]);
        const Affine& joint = binding.reference.joints[influence.joint];
        blend = {blend.x + joint.x * influence.weight,
                 blend.y + joint.y * influence.weight,
                 blend.z + joint.z * influence.weight,
                 {}};
    }
    rig.offsets.insert(rig.offsets.end(), binding.offsets.begin() + source.first_offset,
                       binding.offsets.begin() + next.first_offset);
    if (!blend.is_invertible()) return;
    const Affine back = blend.inverse();
    if (!mesh.normals.empty())
        vertex.frame.normal = to_float(back.normal(to_double(mesh.normals[index])));
    if (!mesh.tangents.empty())
        vertex.frame.tangent =
            to_float(normalize(back.vector(to_double(mesh.tangents[index].xyz))));
}

std::vector<uint32_t> vertices_in_use(const PreparedMesh& mesh) {
    std::vector<bool> is_used(mesh.rig.vertices.size());
    for (const Triangle& triangle : mesh.triangles) {
        for (const Triangle::Row& row : triangle.rows) is_used[row.vertex] = true;
    }
    std::vector<uint32_t> used;
    for (uint32_t i = 0; i < is_used.size(); ++i) {
        if (is_used[i]) used.push_back(i);
    }
    return used;
}

void bound_joints_and_targets(PreparedMesh& mesh, const Skeleton& skeleton) {
    MeshRig& rig = mesh.rig;
    rig.joint_boxes.resize(skeleton.joints.size());
    rig.target_reaches.resize(skeleton.targets.size());
    for (const uint32_t index : vertices_in_use(mesh)) {
        const BoundVertex& vertex = rig.vertices[index];
        for (uint32_t i = vertex.first_influence; i < rig.vertices[index + 1].first_influence; ++i)
            rig.joint_boxes[rig.influences[i].joint].add(to_double(vertex.frame.position));
    }
    for (const MorphOffset& each : rig.offsets)
        rig.target_reaches[each.target] =
            std::max(rig.target_reaches[each.target], length(to_double(each.offset.position)));
}

std::vector<uint32_t> parents_of(const std::vector<Node>& nodes) {
    std::vector<uint32_t> parents(nodes.size());
    for (uint32_t i = 0; i < nodes.size(); ++i)
        std::fill_n(parents.begin() + nodes[i].first_node, count_bits(nodes[i].contents >> 16), i);
    return parents;
}

// A vertex is most likely at its farthest at a keyframe. An arc between two needs the even steps.
std::vector<double> times_to_measure(const AssetAnimation& animation, std::size_t count) {
    std::set<double> all;
    for (const AnimationSampler& sampler : animation.samplers)
        all.insert(sampler.seconds.begin(), sampler.seconds.end());
    const std::vector<double> keys(all.lower_bound(0), all.end());
    const double duration = duration_of(animation);
    std::set<double> times;
    for (std::size_t i = 0; i <= count; ++i) {
        times.insert(duration * static_cast<double>(i) / static_cast<double>(count));
        if (!keys.empty()) times.insert(keys[(keys.size() - 1) * i / count]);
    }
    return {times.begin(), times.end()};
}

}  // namespace

PreparedMesh prepare_animated_mesh(const Mesh& mesh, const Binding& binding,
                                   std::vector<uint32_t>* source_faces) {
    const std::vector<Double3> shifts = exploding_shifts(mesh, binding);
    PreparedMesh prepared = prepare_mesh(mesh, source_faces, &shifts);
    if (prepared.triangles.empty()) return prepared;
    MeshRig& rig = prepared.rig;
    for (std::size_t i = 0; i < mesh.positions.size(); ++i) add_bound_vertex(prepared, binding, i);
    rig.vertices.push_back({{},
                            static_cast<uint32_t>(rig.influences.size()),
                            static_cast<uint32_t>(rig.offsets.size())});
    prepared.vertex_sources = {};
    bound_joints_and_targets(prepared, binding.skeleton);
    rig.parents = parents_of(prepared.nodes);

    std::vector<Node> nodes(prepared.nodes.size());
    Posing work = posing_of(prepared, {.count = 1});
    work.posed = {nodes.data(), prepared.triangles.data()};
    refit_on_host(work);
    prepared.nodes = std::move(nodes);
    return prepared;
}

PreparedMesh prepare_deforming_mesh(const Mesh& mesh, std::vector<uint32_t>* source_faces) {
    const std::vector<Double3> no_shifts(mesh.positions.size());
    PreparedMesh prepared = prepare_mesh(mesh, source_faces, &no_shifts);
    if (prepared.triangles.empty()) return prepared;
    prepared.rig.vertices.resize(mesh.positions.size() + 1);
    prepared.rig.influences.assign(mesh.positions.size(), {0, 1});
    prepared.rig.parents = parents_of(prepared.nodes);
    return prepared;
}

Box measure_animation(PreparedMesh& mesh, const Skeleton& skeleton) {
    const std::vector<uint32_t> used = vertices_in_use(mesh);
    const std::vector<double> times = times_to_measure(
        skeleton.animation, std::clamp(kMeasuredVertices / used.size(), kFewestTimes, kMostTimes));
    const auto for_each_point = [&](const auto& visit) {
        parallel_for(times.size(), [&](std::size_t time) {
            std::vector<AssetNode> nodes = skeleton.nodes;
            apply_animation(skeleton.animation, times[time], nodes);
            PoseKeys key;
            key.add(mesh, skeleton.pose_of(nodes));
            const Pose pose{key.joints.data(), key.weights.data()};
            for (const uint32_t vertex : used)
                visit(time, to_double(pose_vertex(mesh.rig.view(), pose, vertex).position));
        });
    };
    std::vector<Box> boxes(times.size());
    for_each_point([&](std::size_t time, Double3 point) {
        if (!(length(point) < 1e15))
            throw InputError("its animation moves a vertex beyond 1e15 times its size");
        boxes[time].add(point);
    });
    Box whole;
    for (const Box& box : boxes) whole.add(box);
    std::vector<double> radii(times.size());
    for_each_point([&](std::size_t time, Double3 point) {
        radii[time] = std::max(radii[time], length(point - whole.center()));
    });
    mesh.rig.center = whole.center();
    mesh.rig.radius = std::ranges::max(radii);
    return mesh.to_source.around(whole);
}

void PoseKeys::add(const PreparedMesh& mesh, const Skeleton::Pose& pose) {
    const Affine file_to_mesh = mesh.to_source.inverse();
    for (const Affine& joint : pose.joints) {
        const Affine own = file_to_mesh * joint;
        joints.push_back({linear_part(own), to_float(own.position)});
    }
    for (const double weight : pose.weights) weights.push_back(static_cast<float>(weight));
    ++count;
}

Posing posing_of(const PreparedMesh& mesh, const PoseKeys& keys) {
    const auto count = [](const auto& array) { return static_cast<uint32_t>(array.size()); };
    return {.mesh = mesh.rig.view(),
            .nodes = mesh.nodes.data(),
            .parents = mesh.rig.parents.data(),
            .triangles = mesh.triangles.data(),
            .tangents = mesh.tangents.data(),
            .node_count = count(mesh.nodes),
            .triangle_count = count(mesh.triangles),
            .vertex_count = count(mesh.rig.vertices) - 1,
            .keys = {keys.joints.data(), keys.weights.data()},
            .key_count = keys.count,
            .joint_count = count(mesh.rig.joint_boxes),
            .target_count = count(mesh.rig.target_reaches)};
}

// A node's children come after it.
void refit_on_host(Posing work) {
    std::vector<Bounds> bounds(work.node_count);
    work.posed.bounds = bounds.data();
    for (uint32_t node = work.node_count; node-- > 0;)
        refit_node(work, node, [&](uint32_t child) { return bounds[child]; });
}

}  // namespace raymill
