#include "scene/asset_cache.h"

#include "assets/shapes.h"
#include "base/error.h"

namespace raymill {
namespace {

Mesh make_shape(Shape shape) {
    if (shape == Shape::cube) return make_cube();
    return shape == Shape::sphere ? make_sphere() : make_rectangle();
}

}  // namespace

std::shared_ptr<const PreparedAsset> AssetCache::asset_for(const ObjectDescription& object) {
    const bool smooth = object.smooth.value_or(false);
    auto& asset = assets_[{object.file ? object.file->path : "", object.shape, smooth}];
    if (asset) return asset;
    asset = in_context(object.file ? object.file->where : object.where, [&] {
        Asset plain =
            object.file ? load_asset(object.file->path) : Asset::of(make_shape(object.shape));
        return std::make_shared<PreparedAsset>(prepare_asset(std::move(plain), smooth));
    });
    return asset;
}

std::shared_ptr<const EnvironmentMap> AssetCache::environment(const InputFile& file) {
    auto& map = maps_[file.path];
    if (map) return map;
    map = in_context(file.where,
                     [&] { return std::make_shared<EnvironmentMap>(load_environment(file.path)); });
    return map;
}

}  // namespace raymill
