// Each type is taken apart by a structured binding, so that a new member cannot be forgotten here.
#include "scene/load_wire.h"

#include <map>

namespace raymill {
namespace {

void pass_parts(Wire& wire, ByteImage& image) {
    auto& [width, height, values] = image;
    wire(width, height, values);
}

void pass_parts(Wire& wire, PreparedMesh& mesh) {
    auto& [nodes, triangles, normals, uvs, colors, tangents, materials, originals, used, bounds,
           to_source, faces, not_finite] = mesh;
    wire(nodes, triangles, normals, uvs, colors, tangents, materials, originals, used, bounds,
         to_source, faces, not_finite);
}

// Passes each object once, however many pointers there are to it.
template <class Value>
class SharedValues {
  public:
    void pass(Wire& wire, std::shared_ptr<const Value>& pointer) {
        std::size_t number =
            wire.is_in() ? 0 : numbers_.try_emplace(pointer.get(), values_.size()).first->second;
        wire(number);
        if (number == values_.size()) {
            values_.push_back(wire.is_in() ? std::make_shared<Value>()
                                           : std::const_pointer_cast<Value>(pointer));
            pass_parts(wire, *values_.back());
        }
        pointer = values_.at(number);
    }

  private:
    std::vector<std::shared_ptr<Value>> values_ = {nullptr};
    std::map<const Value*, std::size_t> numbers_ = {{nullptr, 0}};
};

void pass_parts(Wire& wire, PreparedAsset& asset) {
    auto& [materials, images, lights, warnings, hash] = static_cast<AssetContents&>(asset);
    wire(lights, warnings, hash, asset.bounds);
    for (auto& [name, inputs, ior, cutoff, color, distance, thin, sided, unlit, colors, alpha,
                glossy] : wire.sized(materials))
        wire(name, inputs, ior, cutoff, color, distance, thin, sided, unlit, colors, alpha, glossy);
    SharedValues<ByteImage> shared_images;
    for (SharedImage& image : wire.sized(images)) shared_images.pass(wire, image);
    SharedValues<PreparedMesh> meshes;
    for (auto& [mesh, placement] : wire.sized(asset.parts)) {
        meshes.pass(wire, mesh);
        wire(placement);
    }
}

void pass_parts(Wire& wire, LoadedTexture& texture) {
    auto& [image, hash] = texture;
    pass_parts(wire, image);
    wire(hash);
}

void pass_parts(Wire& wire, EnvironmentMap& map) {
    auto& [width, height, texels, row_starts, row_guide, cell_starts, cell_guides, dim_level,
           total_light, warnings, hash] = map;
    wire(width, height, texels, row_starts, row_guide, cell_starts, cell_guides, dim_level,
         total_light, warnings, hash);
}

}  // namespace

void pass(Wire& wire, LoadRequest& request) {
    auto& [kind, path, options, needs] = request;
    auto& [strict, root, materials] = options;
    wire(kind, needs, strict, materials);
    wire.path(path);
    wire.path(root);
}

void pass(Wire& wire, LoadRequest::Kind kind, LoadedFile& file) {
    if (wire.is_in() && kind == LoadRequest::Kind::texture) file = LoadedTexture();
    if (wire.is_in() && kind == LoadRequest::Kind::map) file = EnvironmentMap();
    std::visit([&](auto& value) { pass_parts(wire, value); }, file);
}

}  // namespace raymill
