#include "scene/posed_mesh.h"

#include "base/parallel.h"
#include "bvh/convert.h"
#include "model/shutter.h"

namespace raymill {
namespace {

// Each key is a copy of the mesh, so a large mesh gets fewer.
constexpr std::size_t kMostTrianglesInKeys = 4'000'000;

constexpr uint32_t kElementsPerTask = 16384;

}  // namespace

PosedMesh::PosedMesh(std::shared_ptr<const PreparedMesh> mesh, const Skeleton& skeleton,
                     AnimationClock clock)
    : mesh_(std::move(mesh)), clock_(clock) {
    const auto pose_at = [&](double share) {
        return skeleton.pose_at(clock.middle +
                                ((share < 0.5 ? clock.open : clock.close) - clock.middle) *
                                    std::abs(2 * share - 1));
    };
    const MeshRig& rig = mesh_->rig;
    const double tolerance = kMotionTolerance * 2 * rig.radius * mesh_->to_source.x.x;
    const auto is_close = [&](const Skeleton::Pose& a, const Skeleton::Pose& b, double blend,
                              const Skeleton::Pose& truth) {
        for (std::size_t i = 0; i < truth.joints.size(); ++i) {
            if (!rig.joint_boxes[i].empty() &&
                blend_error(a.joints[i], b.joints[i], blend, truth.joints[i], rig.joint_boxes[i]) >
                    tolerance)
                return false;
        }
        for (std::size_t i = 0; i < truth.weights.size(); ++i) {
            if (std::abs(std::lerp(a.weights[i], b.weights[i], blend) - truth.weights[i]) > 0.01)
                return false;
        }
        return true;
    };
    if (clock.open == clock.middle && clock.middle == clock.close) {
        add_key(pose_at(0.5));
    } else {
        const std::size_t most =
            std::min(kMostSegments, kMostTrianglesInKeys / mesh_->triangles.size());
        for (const Skeleton::Pose& pose : shutter_keys(pose_at, is_close, most)) add_key(pose);
    }
    if (!(length(bounds_.low) + length(bounds_.high) < 1e18))
        throw InputError("its animation moves a vertex beyond 1e15 times its size");
    bounds_ = bounds_.padded(1e-5 * std::max(largest(bounds_.high), largest(-bounds_.low)));
}

PosedMesh::PosedMesh(std::shared_ptr<const PreparedMesh> mesh,
                     std::shared_ptr<const MovedVertices> moved)
    : mesh_(std::move(mesh)),
      moved_(std::move(moved)),
      keys_{{{linear_part({}), {}}}, {}, 1},
      bounds_(moved_->bounds) {}

Posing PosedMesh::posing() const {
    Posing work = posing_of(*mesh_, keys_);
    if (moved_) work.mesh.vertices = moved_->vertices.data();
    return work;
}

// A skinned vertex is a mean of what each of its joints would make of it.
void PosedMesh::add_key(const Skeleton::Pose& pose) {
    keys_.add(*mesh_, pose);
    const MeshRig& rig = mesh_->rig;
    double reach = 0;
    for (std::size_t i = 0; i < pose.weights.size(); ++i)
        reach += std::abs(pose.weights[i]) * rig.target_reaches[i];
    const Affine file_to_mesh = mesh_->to_source.inverse();
    for (std::size_t i = 0; i < pose.joints.size(); ++i) {
        const Box& own = rig.joint_boxes[i];
        if (own.empty()) continue;
        const double rounding = 1e-6 * std::max(largest(own.high), largest(-own.low));
        bounds_.add((file_to_mesh * pose.joints[i]).around(own.padded(reach + rounding)));
    }
}

Triangle PosedMesh::triangle(uint32_t index) const {
    const Posing work = posing();
    return pose_triangle(work.mesh, work.pose(keys_.count / 2), mesh_->triangles[index]);
}

const PosedArrays& PosedMesh::on_host() const {
    std::call_once(host_.is_made, [this] {
        const auto room = [](auto& array, std::size_t size) {
            array.resize(size);
            return size > 0 ? array.data() : nullptr;
        };
        Posing work = posing();
        work.posed = host_.pointers = {room(host_.nodes, mesh_->nodes.size()),
                                       room(host_.triangles, mesh_->triangles.size() * keys_.count),
                                       room(host_.normals, mesh_->normals.size() * keys_.count),
                                       room(host_.tangents, mesh_->tangents.size())};
        parallel_for((work.element_count() - 1) / kElementsPerTask + 1, [&](std::size_t task) {
            const auto first = static_cast<uint32_t>(task) * kElementsPerTask;
            for (uint32_t key = 0; key < keys_.count; ++key) {
                for (uint32_t i = first;
                     i < std::min(first + kElementsPerTask, work.element_count()); ++i)
                    pose_element(work, key, i);
            }
        });
        refit_on_host(work);
    });
    return host_.pointers;
}

void PosedMesh::point_to(const PosedArrays& arrays, Instance& instance,
                         InstanceMotion* motion) const {
    const std::size_t middle = keys_.count / 2;
    instance.entry.nodes = arrays.nodes;
    instance.entry.triangles = arrays.triangles + middle * mesh_->triangles.size();
    if (instance.normals != nullptr)
        instance.normals = arrays.normals + middle * mesh_->normals.size();
    instance.tangents = arrays.tangents;
    if (motion == nullptr) return;
    motion->mesh_segments = keys_.count - 1;
    motion->triangles = arrays.triangles;
    motion->normals = arrays.normals;
    motion->triangle_count = static_cast<uint32_t>(mesh_->triangles.size());
    motion->vertex_count = static_cast<uint32_t>(mesh_->normals.size());
}

}  // namespace raymill
