// Each type is taken apart by a structured binding, so that a new member cannot be forgotten here.
#include "loader/load_archive.h"

#include <map>
#include <utility>

namespace raymill {
namespace {

void pass_parts(SocketArchive& archive, ByteImage& image) {
    auto& [width, height, values] = image;
    archive(width, height, values);
}

void pass_parts(SocketArchive& archive, PreparedMesh& mesh) {
    auto& [nodes, triangles, normals, uvs, colors, tangents, materials, originals, sources, used,
           areas, bounds, to_source, faces, not_finite, invisibility, rig] = mesh;
    archive(nodes, triangles, normals, uvs, colors, tangents, materials, originals, sources, used,
            areas, bounds, to_source, faces, not_finite, invisibility);
    auto& [vertices, influences, offsets, parents, boxes, reaches, center, radius] = rig;
    archive(vertices, influences, offsets, parents, boxes, reaches, center, radius);
}

void pass_parts(SocketArchive& archive, Skeleton& skeleton) {
    auto& [nodes, animation, joints, lights, targets] = skeleton;
    archive(animation.name, animation.channels, joints, lights, targets);
    for (auto& [name, parent, translation, rotation, scale, matrix, weights] : archive.sized(nodes))
        archive(name, parent, translation, rotation, scale, matrix, weights);
    for (auto& [interpolation, seconds, table] : archive.sized(animation.samplers))
        archive(interpolation, seconds, table.columns, table.values);
}

// Returns the value whose parts are to be passed next, or null if there is none.
template <class Value>
Value* pass_presence(SocketArchive& archive, std::optional<Value>& value) {
    bool is_present = value.has_value();
    archive(is_present);
    if (!is_present) return nullptr;
    return value ? &*value : &value.emplace();
}

// Passes each object once, however many pointers there are to it. The sender gives up each pointer
// as it goes, so that the two processes do not both hold all of an asset's textures.
template <class Value>
class SharedValues {
  public:
    void pass(SocketArchive& archive, std::shared_ptr<const Value>& pointer) {
        if (archive.is_in()) {
            pointer = receive(archive);
        } else {
            send(archive, std::const_pointer_cast<Value>(std::exchange(pointer, nullptr)));
        }
    }

  private:
    void send(SocketArchive& archive, const std::shared_ptr<Value>& value) {
        const auto [entry, is_new] = sent_.try_emplace(value.get(), sent_.size());
        archive(entry->second);
        if (is_new) pass_parts(archive, *value);
    }

    std::shared_ptr<Value> receive(SocketArchive& archive) {
        std::size_t number = 0;
        archive(number);
        if (number == received_.size())
            pass_parts(archive, *received_.emplace_back(std::make_shared<Value>()));
        return received_.at(number);
    }

    // Objects are numbered in the order of sending. The number 0 stands for a null pointer.
    std::map<const Value*, std::size_t> sent_ = {{nullptr, 0}};
    std::vector<std::shared_ptr<Value>> received_ = {nullptr};
};

void pass_parts(SocketArchive& archive, PreparedAsset& asset) {
    auto& [materials, images, lights, part_names, warnings, remedies, hash, y_up, metres_per_unit,
           v_runs_up] = static_cast<AssetContents&>(asset);
    archive(lights, part_names, warnings, remedies, hash, y_up, metres_per_unit, v_runs_up,
            asset.bounds);
    archive(asset.visible_bounds, asset.has_doubled_faces, asset.material_uses,
            asset.filed_triangles, asset.invisible_bounds, asset.invisible_surfaces,
            asset.part_slots, asset.has_box_uvs);
    for (auto& [name, inputs, ior, cutoff, color, distance, thin, shadows, sided, unlit, colors,
                alpha, glossy] : archive.sized(materials))
        archive(name, inputs, ior, cutoff, color, distance, thin, shadows, sided, unlit, colors,
                alpha, glossy);
    for (auto& [name, seconds] : archive.sized(asset.animations)) archive(name, seconds);
    if (Skeleton* skeleton = pass_presence(archive, asset.skeleton)) pass_parts(archive, *skeleton);
    SharedValues<ByteImage> shared_images;
    for (SharedImage& image : archive.sized(images)) shared_images.pass(archive, image);
    SharedValues<PreparedMesh> meshes;
    for (auto& [mesh, placement, first_slot, moved] : archive.sized(asset.parts)) {
        meshes.pass(archive, mesh);
        archive(placement, first_slot);
    }
}

void pass_parts(SocketArchive& archive, LoadedTexture& texture) {
    auto& [image, hash, has_transparency, is_float] = texture;
    pass_parts(archive, image);
    archive(hash, has_transparency, is_float);
}

void pass_parts(SocketArchive& archive, EnvironmentMap& map) {
    auto& [width, height, texels, row_cdf, row_guide, cell_cdfs, cell_guides, dim_level,
           total_light, warnings, hash, resident, memory] = map;  // No file is resident on a GPU.
    archive(width, height, texels, row_cdf, row_guide, cell_cdfs, cell_guides, dim_level,
            total_light, warnings, hash);
}

}  // namespace

void pass(SocketArchive& archive, LoadRequest& request) {
    auto& [kind, path, options, needs] = request;
    auto& [strict, root, materials, animations, job_folder] = options;
    auto& [smooth, tangent_set, parts, rules, y_up, normalize, animation] = needs;
    archive(kind, strict, materials, animations, smooth, tangent_set, parts, y_up, normalize);
    for (auto& [scope, name, face_needs] : archive.sized(rules)) archive(scope, name, face_needs);
    if (AnimationChoice* choice = pass_presence(archive, animation))
        archive(choice->name, choice->index);
    archive.path(path);
    archive.path(root);
    archive.path(job_folder);
}

void pass(SocketArchive& archive, LoadRequest::Kind kind, LoadedFile& file) {
    if (archive.is_in() && kind == LoadRequest::Kind::texture) file = LoadedTexture();
    if (archive.is_in() && kind == LoadRequest::Kind::map) file = EnvironmentMap();
    std::visit([&](auto& value) { pass_parts(archive, value); }, file);
}

}  // namespace raymill
