#include "scene/asset_cache.h"

#include "assets/shapes.h"
#include "base/error.h"
#include "base/file.h"
#include "image/texture_file.h"

namespace raymill {
namespace {

Mesh make_shape(Shape shape) {
    if (shape == Shape::cube) return make_cube();
    return shape == Shape::sphere ? make_sphere() : make_rectangle();
}

PrepareOptions needs_of(const ObjectDescription& object) {
    MaterialSpec material = object.material.value_or(MaterialSpec{});
    for (const MaterialEdit& edit : object.material_overrides) edit(material);
    return {object.smooth.value_or(false), tangent_set_of(material)};
}

}  // namespace

template <class Key, class Value>
template <class Load>
std::shared_ptr<const Value> AssetCache::Shelf<Key, Value>::get(const Key& key,
                                                                const std::string& where,
                                                                const Load& load) {
    used.insert(unused.extract(key));
    if (!used.contains(key))
        used.emplace(key, std::make_shared<const Value>(in_context(where, load)));
    return used.at(key);
}

std::shared_ptr<const PreparedAsset> AssetCache::asset_for(const ObjectDescription& object) {
    const PrepareOptions needs = needs_of(object);
    LoadOptions options = options_;
    options.materials = object.file && !object.material;
    return assets_.get({object.file ? object.file->path : "", object.shape, options.materials,
                        needs.smooth, needs.tangent_set},
                       object.file ? object.file->where : object.where, [&] {
                           return prepare_asset(object.file ? load_asset(object.file->path, options)
                                                            : Asset::of(make_shape(object.shape)),
                                                needs);
                       });
}

std::shared_ptr<const LoadedTexture> AssetCache::texture(const InputFile& file) {
    return textures_.get(file.path, file.where, [&] {
        const std::string bytes = read_file(file.path);
        return LoadedTexture{decode_texture(bytes), hash_bytes(bytes)};
    });
}

std::shared_ptr<const EnvironmentMap> AssetCache::environment(const InputFile& file) {
    return maps_.get(file.path, file.where, [&] { return load_environment(file.path); });
}

void AssetCache::drop_unused() {
    assets_.drop_unused();
    textures_.drop_unused();
    maps_.drop_unused();
}

}  // namespace raymill
